"""The speed and memory benchmark: `python -m experiments.speed DATA`."""
