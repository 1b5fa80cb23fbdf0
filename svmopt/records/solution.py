"""A candidate answer. It claims nothing until the checker has seen it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.errors import InputError, require_number
from svmopt.records.arrays import Indices, as_vector


@dataclass(frozen=True)
class ExactValues:
    """A model with more digits than float64 holds."""

    alpha: tuple[Fraction, ...]
    intercept: Fraction
    w: tuple[Fraction, ...] | None = None
    objective: Fraction | None = None
    """The optimum, where the solver worked in rationals. The checker does not read it."""
    unique: bool | None = None
    """Whether no other multipliers are optimal; None where that was not examined."""
    intercept_interval: tuple[Fraction, Fraction] | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            alpha=_fractions(self.alpha, "alpha"),
            intercept=_fractions([self.intercept], "intercept")[0],
            w=None if self.w is None else _fractions(self.w, "w"),
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """Multipliers and a model f(x) = <w, phi(x)> + intercept.

    The model is `exact` if given, else `w` (linear kernel only), else the expansion
    sum alpha_i y_i K(x_i, x). For more than two classes, `parts` holds one solution for each
    problem of `Problem.split`, and nothing else is set.
    """

    alpha: Any = None
    intercept: float = 0.0
    w: Any = None
    exact: ExactValues | None = None
    slack: Any = None
    """The soft primal's xi, where the solver has its own; else the hinge losses stand in."""
    parts: tuple["Solution | None", ...] = ()

    def __post_init__(self) -> None:
        fields = vars(self)
        if self.exact is not None:
            if not isinstance(self.exact, ExactValues):
                raise InputError("exact must be an ExactValues")
            fields["intercept"] = nearest_float(self.exact.intercept)
            fields["alpha"] = [nearest_float(value) for value in self.exact.alpha]
            fields["w"] = self.exact.w and [nearest_float(value) for value in self.exact.w]
        for name in ("alpha", "w", "slack"):
            if fields[name] is not None:
                fields[name] = as_vector(fields[name], name)
        if isinstance(self.intercept, np.ndarray) and self.intercept.size == 1:
            fields["intercept"] = self.intercept.item()
        fields["intercept"] = require_number("intercept", self.intercept)
        fields["parts"] = tuple(self.parts)
        if self.alpha is None and self.w is None and not self.parts:
            raise InputError("a solution needs alpha or w")

    @property
    def support(self) -> Indices:
        """The rows whose multiplier is not 0."""
        if self.exact:
            return np.flatnonzero([bool(value) for value in self.exact.alpha])
        return np.flatnonzero([] if self.alpha is None else self.alpha)

    def take(self, rows: Indices) -> "Solution":
        """The same model with its per-row values at these rows only."""
        exact = self.exact and replace(self.exact, alpha=tuple(self.exact.alpha[i] for i in rows))
        alpha, slack = (None if v is None else v[rows] for v in (self.alpha, self.slack))
        return replace(self, alpha=alpha, slack=slack, exact=exact)

    def spread(self, rows: Indices, length: int) -> "Solution":
        """The inverse of `take`, with zeros at the other rows."""
        if len(rows) == length:
            return self

        def filled(values: Any, zero: object) -> Any:
            if values is None:
                return None
            whole = np.full(length, zero)
            whole[rows] = values
            return whole

        exact = self.exact and replace(self.exact, alpha=filled(self.exact.alpha, Fraction(0)))
        return replace(
            self, alpha=filled(self.alpha, 0.0), slack=filled(self.slack, 0.0), exact=exact
        )


def nearest_float(value: Fraction) -> float:
    """The nearest finite float64."""
    try:
        return float(value)
    except OverflowError:
        return float(np.finfo(float).max) * (1 if value > 0 else -1)


def _fractions(values: Iterable[Any], name: str) -> tuple[Fraction, ...]:
    try:
        return tuple(
            v if type(v) is Fraction else Fraction(v.item() if isinstance(v, np.generic) else v)
            for v in values
        )
    except (TypeError, ValueError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"exact {name} must hold finite rational numbers: {error}") from None
