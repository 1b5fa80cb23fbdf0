"""Resumable grids of runs, described by a TOML file."""
