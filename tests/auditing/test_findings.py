import json
import math

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.svm import SVC, LinearSVC

import svmopt
from tests.browser import check_page
from tests.known import blobs
from tests.peers import liblinear_model, libsvm_model

X, y = blobs(80)
X = X + np.array([2, 0, 0])


def fitted(key="alpha", labels=y, **settings):
    model = SVC(**{"kernel": "linear", "tol": 1e-6} | settings).fit(X, labels)
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    return {key: alpha if key == "alpha" else model.coef_[0], "intercept": model.intercept_[0]}


def first(model, verdict="suboptimal", labels=y, **settings):
    result = svmopt.audit(model, X, labels, **settings)
    assert result.certificate.verdict == verdict
    assert all(finding.cause and finding.remedy for finding in result.findings)
    return result.findings[0]


@pytest.mark.parametrize("key", ["alpha", "w"])
def test_the_intercept_alone(key):
    model = fitted(key)
    b = model["intercept"]
    negated, moved = first(model | {"intercept": -b}), first(model | {"intercept": b + 0.7})
    assert (negated.code, moved.code) == ("intercept_sign", "intercept_value")
    assert f"best value is {b:.3f}"[:-1] in moved.cause


def test_the_interval_of_an_intercept_that_is_not_unique():
    result = svmopt.audit({"alpha": [0.25, 0.25], "intercept": 2}, [[-1], [1]], [-1, 1], C=0.25)
    assert "the valid interval is [-0.5, 0.5]" in result.findings[0].cause


def test_an_intercept_where_the_problem_has_none():
    w = LinearSVC(fit_intercept=False, tol=1e-8).fit(X, y).coef_[0]
    finding = first({"w": w, "intercept": 1}, "invalid", loss="squared_hinge", intercept="none")
    assert finding.code == "intercept_value"


def test_broken_constraints():
    model = fitted()
    alpha = model["alpha"]
    assert first(model | {"alpha": alpha * np.where(y > 0, 0.7, 1)}, "invalid").code == "balance"
    assert first(model | {"alpha": alpha * y}, "invalid").code == "signed_multipliers"
    raised = alpha.copy()
    raised[[0, 1]] = 4 + alpha[[0, 1]]
    finding = first(model | {"alpha": raised}, "invalid")
    assert finding.code == "box"
    assert f"alpha[{raised.argmax()}]" in finding.cause
    stray = svmopt.audit(model | {"w": 2 * fitted("w")["w"]}, X, y)
    assert "stationarity" in [finding.code for finding in stray.findings]


def test_flipped_labels(tmp_path):
    assert first(fitted("w", -y)).code == "flipped_labels"
    assert first(SVC().fit(X, -y), "invalid").code == "flipped_labels"
    assert first(svmopt.SVC().fit(X, -y), "invalid").code == "flipped_labels"
    assert first(libsvm_model(tmp_path, X, -y), "invalid").code == "flipped_labels"


@pytest.mark.parametrize("key", ["alpha", "w"])
def test_a_smaller_C(key):
    finding = first(fitted(key, C=0.05))
    assert finding.code == "other_C"
    assert "C = 0.05," in finding.cause


def test_a_larger_C_in_a_file(tmp_path):
    assert "C = 20," in first(libsvm_model(tmp_path, X, y, "-c 20"), "invalid").cause
    path = liblinear_model(tmp_path, X, y, "-s 2 -c 3 -e 1e-8 -B 1")
    assert "C = 3," in first(path, C=0.05).cause


@pytest.mark.parametrize(("gamma", "C"), [(0.03, 1), (2, 1), (2, 0.5)])
def test_another_gamma(gamma, C):
    finding = first(fitted(kernel="rbf", gamma=gamma, C=C), kernel=svmopt.RBF(0.3))
    assert finding.code == "other_gamma"
    assert f"gamma = {gamma}{' and C = 0.5' * (C != 1)}," in finding.cause


def test_forgotten_weights():
    weight = np.random.default_rng(0).uniform(0.2, 2, len(y)) ** 3
    assert first(SVC().fit(X, y, weight), "invalid").code == "other_weights"
    assert first(SVC().fit(X, y, weight / 8)).code == "other_weights"
    assert "Weights" in first(LinearSVC(tol=1e-10).fit(X, y, weight**3)).remedy
    finding = first(LinearSVC(tol=1e-10).fit(X, y, np.where(y * X[:, 1] > 0, 5, 0.1)))
    assert "weights" in finding.cause
    assert finding.remedy.startswith("Give the sample_weight")
    assert "tol below" not in finding.remedy


@pytest.mark.parametrize("store", ["mapping", "json", "npz"])
@pytest.mark.parametrize("nested", [False, True])
def test_a_plain_model_brings_its_settings(tmp_path, store, nested):
    kernel = {"kernel": "rbf", "gamma": 2}
    if nested and store != "npz":
        kernel = {"kernel": {"name": "rbf", "gamma": 2}}
    model = fitted(kernel="rbf", gamma=2, C=10) | {"C": 10} | kernel
    if store == "json":
        (tmp_path / "m.json").write_text(json.dumps(model, default=list))
    elif store == "npz":
        np.savez(tmp_path / "m.npz", **model)
    model = model if store == "mapping" else tmp_path / f"m.{store}"
    result = svmopt.audit(model, X, y)
    assert (result.certificate.verdict, result.notes) == ("optimal", ())
    assert first(model, "invalid", C=1).code == "other_C"
    with pytest.raises(svmopt.InputError, match="records its own kernel"):
        svmopt.audit(model, X, y, kernel=svmopt.RBF(1))


def test_a_plain_model_and_the_user_may_each_give_half_of_the_kernel():
    model = fitted(kernel="rbf", gamma=2)
    for keys, kernel in (({"kernel": "rbf"}, svmopt.RBF(2)), ({"gamma": 2}, "rbf")):
        assert svmopt.audit(model | keys, X, y, kernel=kernel).certificate.verdict == "optimal"
    assert "not read: gamma" in svmopt.audit(model | {"gamma": 2}, X, y).notes[0]


def test_the_verdict_goes_by_the_worst_part():
    features, labels = load_iris(return_X_y=True)
    result = svmopt.audit(SVC(kernel="linear", C=100).fit(features, labels), features, labels)
    assert result.certificate.verdict == "suboptimal"
    assert result.certificate.gap < 1e-2 < result.worst_gap


def test_another_formulation():
    model = LinearSVC(tol=1e-8).fit(X, y)
    finding = first({"w": model.coef_[0], "intercept": model.intercept_})
    assert finding.code == "other_formulation"
    assert "squared hinge" in finding.cause
    best = svmopt.solve(svmopt.Problem(X, y, loss="squared_hinge")).solution
    finding = first({"alpha": best.alpha, "intercept": best.intercept}, "invalid")
    assert (finding.code, "squared hinge" in finding.cause) == ("other_formulation", True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_stopping_early():
    assert first(SVC(max_iter=5).fit(X, y)).code == "stopped_early"
    assert first(fitted(max_iter=5)).code == "stopped_early"
    assert first(SVC(C=1e4, gamma=3).fit(X, y)).code == "tolerance"


@pytest.mark.parametrize("tol", [1e-2, 3e-3, 1e-3])
def test_an_unfinished_fit_on_raw_features_is_not_taken_for_another_C(tol):
    features, labels = load_breast_cancer(return_X_y=True)
    result = svmopt.audit(LinearSVC(tol=tol).fit(features, labels), features, labels)
    assert [f.code for f in result.findings] == ["scaling", "stopped_early", "not_textbook"]


def test_a_finished_fit_on_raw_features_still_shows_its_smaller_C():
    features, labels = load_breast_cancer(return_X_y=True)
    model = LinearSVC(C=1e-3, tol=1e-10).fit(features, labels).set_params(C=1)
    assert "C = 0.001," in svmopt.audit(model, features, labels).findings[0].cause


def test_a_large_intercept_on_a_rare_class_is_not_taken_for_flipped_labels():
    labels = np.where(np.arange(len(y)) < 5, 1, -1)
    model = fitted("w", labels) | {"intercept": 30}
    assert first(model, labels=labels).code == "intercept_value"


def test_a_hard_margin_that_does_not_separate():
    result = svmopt.audit({"w": [1], "intercept": 0}, [[1], [3]], [-1, 1], C=math.inf)
    assert result.certificate.verdict == "invalid"
    assert [finding.code for finding in result.findings] == ["margin", "intercept_value"]


def test_problems_without_an_optimum():
    sigmoid = SVC(kernel="sigmoid", gamma=1, coef0=1).fit(X, y)
    assert first(sigmoid, "not_psd").code == "not_psd"
    assert first(fitted("w"), "infeasible", C=math.inf).code == "infeasible"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_page_keeps_labels_as_text(tmp_path):
    features, classes = load_iris(return_X_y=True)
    labels = np.array(["<script>alert(1)</script>", "b", "c"])[classes]
    result = svmopt.audit(SVC(max_iter=4).fit(features, labels), features, labels)
    text = check_page(result.save(tmp_path))
    assert "The model is suboptimal" in text
    assert "<script>alert(1)</script> vs b" in text
    assert "iteration limit" in text
