import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmopt.report import numbers


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 17))
def test_printed_bounds_enclose_the_value(value, digits):
    low, high = Fraction(numbers.lower(value, digits)), Fraction(numbers.upper(value, digits))
    assert low <= Fraction(value) <= high
    assert high - low <= abs(Fraction(value)) * Fraction(10) ** (1 - digits)


@given(st.floats(1e-300, 1e300))
def test_a_printed_gap_is_never_too_small(value):
    assert Fraction(numbers.gap(value)) >= Fraction(value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.enclosure(26.5254551407, 26.5254551902), "[26.525455140, 26.525455191]"),
        (numbers.enclosure(0, math.inf), "[0, inf]"),
        (numbers.lower(4e-8, 3), "4.00e-8"),
        (numbers.upper(None), "-"),
        (numbers.percent(0.022159, at_least=True), "2.21%"),
        (numbers.nearest(100.0), "100"),
    ],
)
def test_layout(text, expected):
    assert text == expected
