"""The soundness campaign: `python -m experiments.soundness --problems 10000`."""
