"""Renders records as pages, tables and figures. Nothing here solves or proves."""
