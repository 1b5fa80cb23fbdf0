"""An audit as an assertion, for your own test suite."""

from typing import Any

from svmopt.auditing.auditor import DEFAULT_GAP, audit
from svmopt.auditing.outcome import Audit
from svmopt.records.certificate import Verdict

__all__ = ["assert_optimal"]


def assert_optimal(
    fitted_model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    gap: float = DEFAULT_GAP,
    **settings: Any,
) -> Audit:
    """Raises AssertionError, with the findings, unless the model is proven optimal.

    Takes the arguments of `svmopt.audit`, and returns its result.
    """
    __tracebackhide__ = True  # pytest then shows the failure at the caller's line
    result = audit(fitted_model, X, y, sample_weight, gap, **settings)
    if result.certificate.verdict != Verdict.OPTIMAL:
        raise AssertionError(str(result))
    return result
