"""Runs the code of other solvers on a suite of problems, and judges their answers."""
