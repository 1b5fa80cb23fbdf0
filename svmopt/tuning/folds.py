"""Stratified folds, and the score of predictions on one of them."""

import warnings

import numpy as np

from svmopt.errors import InputError
from svmopt.records.arrays import Array, Floats, Indices
from svmopt.records.dataset import label_text
from svmopt.report.comparison_text import listed

SCORINGS = ("accuracy", "balanced_accuracy")


def stratified(
    y: Array, weight: Floats, count: int, seed: int | None, notes: list[str]
) -> list[tuple[Indices, Indices]]:
    """The training and held-out rows of each fold. Every class is in every training set.

    They are scikit-learn's `StratifiedKFold` on the rows of positive weight, except that the only
    row of a class is never held out.
    """
    from sklearn.model_selection import StratifiedKFold

    rows = np.flatnonzero(weight)
    classes, codes, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)

    def named(chosen: Array) -> str:
        names = [label_text(label) for label in classes[chosen].tolist()]
        more = [f"{len(names) - 5} more"] * (len(names) > 5)
        return f"class{'es' * (len(names) > 1)} {listed(names[:5] + more)}"

    if (sizes > 1).sum() < 2:
        raise InputError(
            "cross-validation needs two classes with at least two rows each, and there is only "
            f"one row in {named(sizes == 1)}"
        )
    if sizes.max() < count:
        notes.append(f"Warning: no class has {count} rows, so there are {sizes.max()} folds.")
        count = int(sizes.max())
    if (sizes == 1).any():
        notes.append(f"Warning: the single row of {named(sizes == 1)} is trained on, never scored.")
    if (few := (sizes > 1) & (sizes < count)).any():
        notes.append(f"Warning: some folds hold out no row of {named(few)}, which has too few.")
    shared = sizes[codes] > 1
    splitter = StratifiedKFold(count, shuffle=seed is not None, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Its own words on small classes.
        held = [rows[shared][test] for _, test in splitter.split(codes[shared], codes[shared])]
    return [(np.setdiff1d(rows, test), test) for test in held]


def score(scoring: str, y: Array, predictions: Array, weight: Floats) -> float:
    """The weighted share of rows that are right; balanced, its mean over the classes present."""
    right = predictions == y
    groups = [np.ones(len(y), bool)] if scoring == "accuracy" else [y == c for c in np.unique(y)]
    return float(np.mean([np.average(right[rows], weights=weight[rows]) for rows in groups]))
