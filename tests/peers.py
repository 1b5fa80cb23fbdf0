"""Model files written by the real LIBSVM and LIBLINEAR."""

import numpy as np


def _rows(X):
    return X.tolist() if isinstance(X, np.ndarray) else X


def libsvm_model(folder, X, y, flags=""):
    from libsvm.svmutil import svm_parameter, svm_problem, svm_save_model, svm_train

    problem = svm_problem(list(y), _rows(X), isKernel="-t 4" in flags)
    path = folder / "libsvm.model"
    svm_save_model(str(path), svm_train(problem, svm_parameter(f"{flags} -q")))
    return path


def liblinear_model(folder, X, y, flags=""):
    from liblinear.liblinearutil import save_model, train

    path = folder / "liblinear.model"
    save_model(str(path), train(list(y), _rows(X), f"{flags} -q"))
    return path
