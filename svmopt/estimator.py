"""A scikit-learn classifier whose every fit comes with a certificate."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from svmopt.driver import modelling
from svmopt.driver.solving import solve
from svmopt.errors import InputError, require_choice, require_gap, require_positive, require_whole
from svmopt.kernels import Kernel, Linear, NamedKernel, Precomputed, kernel_named
from svmopt.records.arrays import Array, Floats, Matrix, as_matrix, as_vector, read_only
from svmopt.records.certificate import Verdict
from svmopt.records.model import Model
from svmopt.records.problem import Problem
from svmopt.records.result import Progress, Result
from svmopt.records.solution import Solution

_DEFAULT_TOL = 1e-3


class SVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's SVC, solved to a proven relative `gap`.

    The parameters, the fitted attributes and their signs are those of `sklearn.svm.SVC`, except:

    - `tol` below its default tightens `gap` to that value, if it is smaller.
    - `max_iter` counts the solver's rounds, each of many steps; `time_limit` counts seconds.
    - `shrinking=False` is refused.
    - `C=math.inf` is the hard margin.
    - `warm_start` begins from the last fit, if that had the same labels.
    - `n_jobs` is the number of threads; None means all.

    `certificate_` holds the proof, and a fit that is not proven optimal warns.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = _DEFAULT_TOL,
        cache_size: float = 200,
        class_weight: Mapping[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        gap: float = 1e-6,
        time_limit: float | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.gap = gap
        self.time_limit = time_limit
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = getattr(self.kernel, "name", self.kernel) == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Raises `InputError` where there is no model, as for an infeasible hard margin."""
        kernel, gap = self._checked_parameters()
        for stale in ("_model", "_calibrated"):
            self.__dict__.pop(stale, None)
        self._objects = X if callable(kernel) and not _is_numeric(X) else None
        if self._objects is not None:
            X, kernel = self._as_numbers(X), Precomputed()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        class_weight = compute_class_weight(self.class_weight, classes=classes, y=y)
        sample_weight = np.asarray(1.0 if sample_weight is None else sample_weight)
        if sample_weight.ndim == 0:
            sample_weight = np.full(len(y), sample_weight)
        if sample_weight.shape != y.shape:
            raise InputError(f"sample_weight has shape {sample_weight.shape}, not {y.shape}")
        weight = as_vector(sample_weight, "sample_weight")
        problem = Problem(X, y, self.C, kernel, weight * class_weight[codes])
        result = solve(
            problem, gap=gap, time_limit=self.time_limit, start=self._start(problem),
            n_jobs=self.n_jobs, cache_mb=self.cache_size, progress=_show if self.verbose else None,
            max_rounds=None if self.max_iter == -1 else int(self.max_iter),
        )  # fmt: skip
        if result.certificate.verdict == Verdict.NOT_PSD and self.max_iter == -1:
            result = modelling.with_stationary_points(problem, result, self.time_limit)
        model = self._accepted(problem, result)
        self.class_weight_ = class_weight[np.isin(classes, model.classes)]
        self._last = (problem.y, problem.classes, result.solution) if self.warm_start else None
        self._set_attributes(model, result, sparse.issparse(X))
        if self._has_probability():
            self._calibrate(model, X, y, weight)
        self._model = model
        return self

    def _checked_parameters(self) -> tuple[Kernel, float]:
        if self.max_iter != -1:
            require_whole("max_iter, unless -1,", self.max_iter, 1)
        for name in ("shrinking", "break_ties", "warm_start"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.probability not in (True, False, "deprecated"):
            raise InputError(f"probability must be True or False, not {self.probability!r}")
        if not self.shrinking:
            raise InputError(
                "shrinking=False cannot be honoured, and is not needed: the proof covers all rows"
            )
        if not (self.class_weight in (None, "balanced") or isinstance(self.class_weight, dict)):
            raise InputError("class_weight must be None, 'balanced' or a dict")
        require_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        require_positive("cache_size", self.cache_size)
        check_random_state(self.random_state)
        tol, gap = require_positive("tol", self.tol), require_gap(self.gap)
        kernel = self.kernel
        if isinstance(kernel, str):
            kernel = kernel_named(kernel, gamma=self.gamma, degree=self.degree, coef0=self.coef0)
        elif isinstance(kernel, NamedKernel) and (self.gamma, self.degree, self.coef0) != (
            "scale", 3, 0.0,
        ):  # fmt: skip
            raise InputError(
                f"{kernel!r} has its own parameters; leave out gamma, degree and coef0"
            )
        return kernel, gap if tol >= _DEFAULT_TOL else min(gap, tol)

    def _start(self, problem: Problem) -> Solution | None:
        last = getattr(self, "_last", None) if self.warm_start else None
        if last and np.array_equal(last[0], problem.y) and np.array_equal(last[1], problem.classes):
            return _multipliers(last[2])
        return None

    def _accepted(self, problem: Problem, result: Result) -> Model:
        if result.status == "interrupted":
            raise KeyboardInterrupt  # Ctrl-C must end a grid search, not just one of its fits
        certificate = result.certificate
        model = modelling.model_of(problem, result)
        if self.verbose:
            print(f"[svmopt] {certificate.verdict}: {certificate.reason}")
        if model is None:
            raise InputError(f"there is no model ({certificate.verdict}): {certificate.reason}")
        if certificate.verdict != Verdict.OPTIMAL:
            warnings.warn(
                f"The fit is not proven optimal ({certificate.verdict}): {certificate.reason}",
                ConvergenceWarning,
                stacklevel=3,
            )
        return model

    def _set_attributes(self, model: Model, result: Result, is_sparse: bool) -> None:
        order, counts, coefficients = model.coefficients()
        self.classes_ = model.classes.copy()
        self.certificate_ = result.certificate
        self.support_ = model.support_rows[order].astype(np.int32)
        self.n_support_ = counts.astype(np.int32)
        self.dual_coef_ = -_orientation(model) * coefficients
        self.intercept_ = _orientation(model) * np.array(
            [p.solution.intercept for p in model.parts]
        )
        self.support_vectors_ = np.empty((0, 0))
        if model.support_vectors is not None and isinstance(model.kernel, NamedKernel):
            self.support_vectors_ = model.support_vectors[order]
            if is_sparse:
                self.support_vectors_ = sparse.csr_matrix(self.support_vectors_)
                self.dual_coef_ = sparse.csr_matrix(self.dual_coef_)
        self.fit_status_ = int(result.certificate.verdict != Verdict.OPTIMAL)
        self.shape_fit_ = (model.rows, model.preparation.features)
        # A history begins with the starting point, which is no round.
        rounds = [max(1, len(part.history) - 1) for part in result.parts or (result,)]
        self.n_iter_ = np.array(rounds, dtype=np.int32)
        self._gamma = getattr(model.kernel, "gamma", 0.0)

    @property
    def coef_(self) -> Matrix:
        """For the linear kernel, the w of each pair of classes."""
        check_is_fitted(self)
        if not isinstance(self._model.kernel, Linear):
            raise AttributeError("coef_ is only available when using a linear kernel")
        w = read_only(_orientation(self._model) * modelling.weight_vectors(self._model))
        return sparse.csr_matrix(w) if sparse.issparse(self.support_vectors_) else w

    def _as_numbers(self, X: Any) -> Any:
        """Strings, graphs and other objects become their kernel values with the training rows."""
        return (
            self.kernel(X, self._objects)
            if self._objects is not None and callable(self.kernel)
            else X
        )

    def _validated(self, X: Any) -> Matrix:
        check_is_fitted(self)
        X = self._as_numbers(X)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def _decisions(self, X: Any) -> Floats:
        X = as_matrix(self._validated(X))
        return modelling.decisions(self._model, X)

    def decision_function(self, X: Any) -> Floats:
        """For two classes, f(x); for more, a column for each class ("ovr") or pair ("ovo")."""
        values = self._decisions(X)
        if len(self.classes_) == 2:
            return values.ravel()
        return -values if self.decision_function_shape == "ovo" else self._by_class(values)

    def _by_class(self, values: Floats) -> Floats:
        """The votes, plus the summed decision values squeezed into (-1/3, 1/3) to break ties."""
        total = np.zeros((len(values), len(self.classes_)))
        for at, (earlier, later) in enumerate(self._model.pairs):
            total[:, earlier] -= values[:, at]
            total[:, later] += values[:, at]
        return np.asarray(modelling.votes(self._model, values) + total / (3 * (np.abs(total) + 1)))

    def predict(self, X: Any) -> Array:
        values = self._decisions(X)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(self.classes_) > 2:
            return np.asarray(self.classes_[self._by_class(values).argmax(axis=1)])
        return modelling.predicted(self._model, values)

    def _has_probability(self) -> bool:
        return self.probability in (True,)

    def _calibrate(self, model: Model, X: Matrix, y: Array, weight: Floats) -> None:
        """Platt's sigmoid, fitted to decision values from five folds."""
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.model_selection import StratifiedKFold

        rows = np.flatnonzero((weight > 0) & np.isin(y, self.classes_))
        smallest = np.unique(y[rows], return_counts=True)[1].min()
        if smallest < 2:
            raise InputError("probability=True needs at least two rows of each class")
        base = clone(self).set_params(
            kernel=model.kernel, gamma="scale", degree=3, coef0=0.0, probability=False,
            decision_function_shape="ovr",
        )  # fmt: skip
        folds = StratifiedKFold(min(5, smallest), shuffle=True, random_state=self.random_state)
        self._calibrated_columns = rows if model.support_vectors is None else None
        X = X[rows] if self._calibrated_columns is None else X[rows][:, rows]
        self._calibrated = CalibratedClassifierCV(base, cv=folds, ensemble=False)
        self._calibrated.fit(X, y[rows], sample_weight=weight[rows])

    @available_if(_has_probability)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Estimates, which no certificate covers. Needs `probability=True`."""
        X = self._validated(X)
        if not hasattr(self, "_calibrated"):
            raise InputError("predict_proba needs a fit with probability=True")
        columns = self._calibrated_columns
        return np.asarray(self._calibrated.predict_proba(X if columns is None else X[:, columns]))

    @available_if(_has_probability)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        return np.asarray(np.log(self.predict_proba(X)))


def _is_numeric(X: Any) -> bool:
    try:
        return bool(sparse.issparse(X) or np.asarray(X, dtype=float).ndim == 2)
    except (TypeError, ValueError):
        return False


def _orientation(model: Model) -> float:
    """scikit-learn's f is positive for the later of two classes, but for the earlier of a pair."""
    return 1.0 if len(model.classes) == 2 else -1.0


def _multipliers(solution: Solution | None) -> Solution | None:
    """Without w, which may not fit the new features."""
    if solution is None or (solution.alpha is None and not solution.parts):
        return None
    if solution.parts:
        return Solution(parts=tuple(map(_multipliers, solution.parts)))
    return Solution(solution.alpha, solution.intercept)


def _show(step: Progress) -> None:
    print(f"[svmopt] {step.seconds:.3f} s: dual {step.dual:.9g}, primal {step.primal:.9g}")
