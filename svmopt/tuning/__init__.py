"""Choosing C and kernel parameters by cross-validation."""
