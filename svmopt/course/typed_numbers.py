"""Reads a float64 as the number that its author typed."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy

SURVIVING_DIGITS = 15
"""Every decimal of this many digits is recovered from its nearest float64."""
LARGEST_DENOMINATOR = 10**6


def is_long(value: float) -> bool:
    return len(Decimal(repr(float(value))).normalize().as_tuple().digits) > SURVIVING_DIGITS


def as_typed(value: float, known: Fraction | None = None) -> Any:
    """0.1 is 1/10. A float that no short decimal gives may be a simple fraction, such as 1/3."""
    if known is not None:
        return sympy.Rational(known.numerator, known.denominator)
    value = float(value)
    simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    typed = simple if is_long(value) and float(simple) == value else Fraction(repr(value))
    return sympy.Rational(typed.numerator, typed.denominator)


def typed_matrix(values: Any, known: Any) -> Any:
    """`known` has the shape of `values`, and holds a fraction or None for each."""
    return sympy.Matrix(*values.shape, list(map(as_typed, values.flat, known.flat)))


def as_fraction(value: Any) -> Fraction:
    return Fraction(value.p, value.q)
