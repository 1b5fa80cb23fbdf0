import json
from pathlib import Path

import pytest

import svmopt
from svmopt.comparison import storage

FIXTURE = Path(__file__).parent / "results-v1.json"


def test_version_1_reads_and_is_written_back_unchanged():
    comparison = svmopt.Comparison.load(FIXTURE)
    assert comparison.proven
    assert json.loads(storage.json_of(comparison._record)) == json.loads(FIXTURE.read_text())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.update(version=2), "format version 2"),
        (lambda d: d.pop("format"), "not the results file"),
        (lambda d: d.pop("runs"), "runs is missing"),
        (lambda d: d["runs"][1].update(lower="1"), r"runs\[1\].lower cannot be '1'"),
        (lambda d: d["answer"].update(upper=float("nan")), "answer.upper cannot be nan"),
        (lambda d: d["answer"].update(verdict="fine"), "damaged: unknown verdict"),
        (lambda d: d["runs"][0].update(formulation="<b>"), "damaged: unknown formulation"),
        (lambda d: d["portrait"]["kinds"].pop(), "damaged: the portrait"),
        (lambda d: d["portrait"]["boundaries"][0]["values"][3].pop(), "damaged: the portrait"),
        (lambda d: d["runs"].clear(), "damaged: it has no runs"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, cause):
    document = json.loads(FIXTURE.read_text())
    damage(document)
    (tmp_path / "results.json").write_text(json.dumps(document))
    with pytest.raises(svmopt.InputError, match=cause):
        svmopt.Comparison.load(tmp_path)


def test_a_cut_or_absent_file_is_named(tmp_path):
    with pytest.raises(svmopt.InputError, match="cannot read"):
        svmopt.Comparison.load(tmp_path)
    (tmp_path / "results.json").write_text(FIXTURE.read_text()[:500])
    with pytest.raises(svmopt.InputError, match="not valid JSON"):
        svmopt.Comparison.load(tmp_path)
