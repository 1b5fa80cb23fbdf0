"""Frozen records that every layer shares, validated once."""
