"""Solves one problem every way, and checks the answers against each other."""
