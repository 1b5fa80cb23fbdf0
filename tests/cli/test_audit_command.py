import json

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from svmopt.cli.app import main
from tests.known import blobs
from tests.peers import libsvm_model

X, y = blobs()


@pytest.fixture
def data(tmp_path):
    dump_svmlight_file(X, y, str(tmp_path / "data"), zero_based=False)
    return str(tmp_path / "data")


def audited(capsys, *arguments):
    capsys.readouterr()
    status = main(["audit", *map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_a_libsvm_file_needs_its_C_and_weights(tmp_path, data, capsys):
    model = libsvm_model(tmp_path, X, y, "-c 30 -w-1 2")
    status, answer = audited(capsys, data, model, "-C", "30", "--class-weight", "-1=2")
    assert (status, answer["verdict"], answer["findings"]) == (0, "optimal", [])
    assert (answer["rows"], answer["features"]) == X.shape
    assert answer["gap"] == pytest.approx(1 - answer["lower"] / answer["upper"])
    status, answer = audited(capsys, data, model)
    assert (status, answer["verdict"]) == (1, "invalid")
    assert "C = 1" in answer["notes"][0]


@pytest.mark.parametrize(
    "problem", [["iris", "--scale", "standard", "--kernel", "rbf", "-C", "3"], ["wine"]]
)
def test_our_own_model_brings_its_problem_and_preparation(tmp_path, capsys, problem):
    assert main(["solve", *problem, "-o", str(tmp_path / "m.json")]) == 0
    status, answer = audited(capsys, problem[0], tmp_path / "m.json", "--gap", "2e-6")
    assert (status, len(answer["parts"]), answer["notes"]) == (0, 3, [])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("source", ["moons", "iris"])
def test_our_own_libsvm_export(tmp_path, capsys, source, kernel):
    path = str(tmp_path / "model")
    assert main(["solve", source, "--kernel", kernel, "-C", "10", "--export-libsvm", path]) == 0
    status, answer = audited(capsys, source, path, "-C", "10")
    assert (status, answer["findings"]) == (0, [])
    assert answer["worst_gap"] == max(part["gap"] for part in answer["parts"])


def test_a_stored_certificate_is_not_believed(tmp_path, data, capsys):
    path = tmp_path / "m.json"
    main(["solve", data, "--kernel", "rbf", "-o", str(path)])
    document = json.loads(path.read_text())
    document["parts"][0]["intercept"] += 1
    path.write_text(json.dumps(document | {"checksum": None}))
    status, answer = audited(capsys, data, path)
    assert (status, answer["findings"][0]["code"]) == (1, "intercept_value")


def test_text_and_page(tmp_path, data, capsys):
    np.savez(tmp_path / "m.npz", w=[0.1, 0, 0], intercept=0)
    assert main(["audit", data, str(tmp_path / "m.npz"), "-o", str(tmp_path / "out")]) == 1
    text = capsys.readouterr().out
    assert text.startswith("suboptimal: The model's objective is ")
    assert max(map(len, text.splitlines())) <= 100
    assert "suboptimal" in (tmp_path / "out" / "audit.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kernel", "poly"], "records its own kernel"),
        (["--class-weight", "2"], "LABEL=NUMBER"),
        (["--class-weight", "7=2"], "label 7"),
        (["--gap", "2"], "below 1"),
        (["-C", "-1"], "C must be positive"),
    ],
)
def test_bad_options(tmp_path, data, capsys, options, message):
    assert main(["audit", data, str(libsvm_model(tmp_path, X, y)), *options]) == 2
    assert message in capsys.readouterr().err
