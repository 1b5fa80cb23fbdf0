"""Model files written by the real LIBSVM and LIBLINEAR."""

import os
from importlib import import_module

import numpy as np
import pytest


def peer(module):
    """They are built from source, so a machine with no compiler skips their tests; CI may not."""
    return import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


def _rows(X):
    return X.tolist() if isinstance(X, np.ndarray) else X


def libsvm_model(folder, X, y, flags=""):
    svm = peer("libsvm.svmutil")
    problem = svm.svm_problem(list(y), _rows(X), isKernel="-t 4" in flags)
    path = folder / "libsvm.model"
    svm.svm_save_model(str(path), svm.svm_train(problem, svm.svm_parameter(f"{flags} -q")))
    return path


def liblinear_model(folder, X, y, flags=""):
    linear, path = peer("liblinear.liblinearutil"), folder / "liblinear.model"
    linear.save_model(str(path), linear.train(list(y), _rows(X), f"{flags} -q"))
    return path
