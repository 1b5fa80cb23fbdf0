"""Picks a solver, asks for the proof, and tightens or changes method until it holds."""
