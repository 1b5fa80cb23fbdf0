"""Judges a finished model, whoever made it, and names the likely cause of a shortfall."""
