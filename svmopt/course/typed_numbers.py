"""Reads a float64 as the number that its author typed."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

SURVIVING_DIGITS = 15
"""Every decimal of this many digits is recovered from its nearest float64."""
LARGEST_DENOMINATOR = 10**6


def is_long(value: float) -> bool:
    return len(Decimal(repr(float(value))).normalize().as_tuple().digits) > SURVIVING_DIGITS


def as_typed(value: float) -> Any:
    """0.1 is 1/10. A float that no short decimal gives may be a simple fraction, such as 1/3."""
    value = float(value)
    simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    typed = simple if is_long(value) and float(simple) == value else Fraction(repr(value))
    return sympy.Rational(typed.numerator, typed.denominator)


def typed_matrix(values: Any) -> Any:
    return sympy.Matrix([list(map(as_typed, row)) for row in np.atleast_2d(values)])


def as_fraction(value: Any) -> Fraction:
    return Fraction(value.p, value.q)
