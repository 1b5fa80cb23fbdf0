from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import svmopt
from svmopt import lagrangian_dual


def test_a_qp_with_both_kinds_of_constraint():
    dual = lagrangian_dual([[1, 0], [0, 1]], [0, 0], [[-1, 0], [0, 1]], [-2, 3], [[1, 1]], [3])
    assert (dual.verdict, dual.passed) == ("optimal", True)
    assert (dual.x, dual.alpha, dual.beta) == ((2, 1), (1, 0), (-1,))
    assert dual.objective == Fraction(5, 2)
    a1, a2, beta = sorted(dual.dual_function.free_symbols, key=str)
    by_hand = 2 * a1 - 3 * a2 - 3 * beta - (a1 - beta) ** 2 / 2 - (a2 + beta) ** 2 / 2
    assert sympy.expand(dual.dual_function - by_hand) == 0
    assert "<math" in dual._repr_html_()


def test_a_linear_programme_gets_dual_equalities():
    dual = lagrangian_dual([[0]], [0.1], [[-1]], ["-1/3"])
    assert (dual.x, dual.alpha) == ((Fraction(1, 3),), (Fraction(1, 10),))
    assert list(map(str, dual.dual_equalities)) == ["1/10 - alpha[1]"]


def test_the_svm_as_a_generic_qp():
    qp = svmopt.to_qp(svmopt.Problem([[0], [1], [2], [4]], [-1, 1, -1, 1]), "soft-primal")
    assert lagrangian_dual(qp.P, qp.q, qp.G, qp.h, qp.A, qp.b).objective == Fraction(21, 8)


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        (([[2]], [1]), "optimal"),
        (([[0]], [0]), "optimal"),
        (([[0]], [1]), "unbounded"),
        (([[0]], [1], [[1]], [0]), "unbounded"),
        (([[1]], [0], [[1], [-1]], [0, -1]), "infeasible"),
        (([[1]], [0], None, None, [[1], [1]], [0, 1]), "infeasible"),
        (([[0, 0], [0, 0]], [0, 1], [[1, 0], [-1, 0]], [0, -1]), "infeasible"),
    ],
)
def test_verdicts(arguments, verdict):
    dual = lagrangian_dual(*arguments)
    assert (dual.verdict, dual.passed, dual.x is None) == (verdict, True, verdict != "optimal")


ROWS = st.lists(st.lists(st.integers(-2, 2), min_size=3, max_size=3), max_size=3)


@settings(max_examples=25)
@given(ROWS, ROWS, ROWS, st.lists(st.integers(-2, 2), min_size=2, max_size=2))
def test_every_small_qp_ends_in_a_checked_verdict(factor, inequalities, equalities, q):
    F = sympy.Matrix(len(factor), 2, [entry for row in factor for entry in row[:2]])
    G, A = ([row[:2] for row in rows] for rows in (inequalities, equalities[:1]))
    h, b = ([row[2] for row in rows] for rows in (inequalities, equalities[:1]))
    assert lagrangian_dual(F.T * F, q, G, h, A, b).passed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[-1]], [0]), "not positive semidefinite"),
        (([[1, 1], [0, 1]], [0, 0]), "symmetric"),
        (([[1]], [0, 0]), "square"),
        (([[1]], [0], [[1]]), "together"),
        (([[1]], [0], [[1, 2]], [0]), "shape"),
        (([[1]], [float("nan")]), "finite"),
        (([[1]], ["one"]), "must be a number"),
        (([[1, 0], [1]], [0, 0]), "must be a number"),
        (([], []), "no variables"),
        (([[0] * 13] * 13, [0] * 13), "limit"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(svmopt.InputError, match=cause):
        lagrangian_dual(*arguments)
