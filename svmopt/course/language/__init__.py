"""Formulas as trees: one tree is typeset and evaluated, so what is shown is what is checked."""
