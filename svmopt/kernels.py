"""Kernel definitions. Solvers and proofs each evaluate them in their own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from svmopt.errors import InputError, require_choice, require_number, require_whole

MAX_DEGREE = 100


@dataclass(frozen=True)
class Linear:
    """K(x, z) = x.z"""

    name: ClassVar[str] = "linear"


@dataclass(frozen=True)
class Polynomial:
    """K(x, z) = (gamma x.z + coef0)^degree"""

    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    name: ClassVar[str] = "poly"

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", require_whole("degree", self.degree, 0))
        object.__setattr__(self, "gamma", _checked_gamma(self.gamma))
        object.__setattr__(self, "coef0", require_number("coef0", self.coef0))
        if self.degree > MAX_DEGREE:
            raise InputError(f"degree {self.degree} is above the limit of {MAX_DEGREE}")


@dataclass(frozen=True)
class RBF:
    """K(x, z) = exp(-gamma |x - z|^2)"""

    gamma: float | str = "scale"
    name: ClassVar[str] = "rbf"

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", _checked_gamma(self.gamma))


@dataclass(frozen=True)
class Sigmoid:
    """K(x, z) = tanh(gamma x.z + coef0), which is seldom positive semidefinite."""

    gamma: float | str = "scale"
    coef0: float = 0.0
    name: ClassVar[str] = "sigmoid"

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", _checked_gamma(self.gamma))
        object.__setattr__(self, "coef0", require_number("coef0", self.coef0))


@dataclass(frozen=True)
class Precomputed:
    """X is the Gram matrix itself."""

    name: ClassVar[str] = "precomputed"


NamedKernel: TypeAlias = Linear | Polynomial | RBF | Sigmoid | Precomputed
KernelFunction: TypeAlias = Callable[[Any, Any], Any]
"""Takes two matrices of points and returns the matrix of their kernel values."""
Kernel: TypeAlias = NamedKernel | KernelFunction

KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


def kernel_named(
    name: str, *, gamma: float | str = "scale", degree: int = 3, coef0: float = 0.0
) -> NamedKernel:
    """The kernel that scikit-learn's SVC means by these parameters."""
    match require_choice("kernel", name, KERNEL_NAMES):
        case "linear":
            return Linear()
        case "poly":
            return Polynomial(degree, gamma, coef0)
        case "rbf":
            return RBF(gamma)
        case "sigmoid":
            return Sigmoid(gamma, coef0)
    return Precomputed()


def _checked_gamma(gamma: object) -> float | str:
    if isinstance(gamma, str):
        if gamma not in ("scale", "auto"):
            raise InputError(f"gamma must be a number, 'scale' or 'auto', not {gamma!r}")
        return gamma
    number = require_number("gamma", gamma)
    if number < 0:
        raise InputError(f"gamma must not be negative, not {number:g}")
    return number
