"""Threads, compilation and working precision. No mathematics lives here."""
