"""The worked solution of a small problem, in fractions."""
