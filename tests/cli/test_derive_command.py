import json
from dataclasses import replace

import pytest

from svmopt.cli.app import main
from svmopt.course import derivation


@pytest.fixture
def homework(tmp_path):
    path = tmp_path / "homework.csv"
    path.write_text("x,label\n0.1,no\n0.3,yes\n0.7,yes\n")
    return str(path)


def test_a_worked_solution_as_json(homework, tmp_path, capsys):
    assert main(["derive", homework, "-C", "0.1", "--json", "-o", str(tmp_path / "out")]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["verdict"], answer["rows"], answer["features"]) == ("optimal", 3, 1)
    assert answer["exact"]["alpha"] == ["1/10", "1/10", "0"]
    assert answer["exact"]["objective"] == "999/5000"
    assert answer["files"] == [
        str(tmp_path / "out" / f"solution.{e}") for e in ("html", "md", "tex")
    ]


def test_an_infeasible_problem_exits_1(capsys):
    assert main(["derive", "xor", "--hard-margin"]) == 1
    assert "No hard margin exists" in capsys.readouterr().out


@pytest.mark.parametrize(("claim", "status"), [("1 + 1 == 2", 0), ("1 + 1 == 3", 1)])
def test_a_failed_check_exits_1_and_is_marked(claim, status, monkeypatch, tmp_path, capsys):
    chapter = derivation.chapters(derivation.Notation("minus"))[1]
    step = replace(chapter.steps[3], formulas=[*chapter.steps[3].formulas, claim])
    monkeypatch.setattr(derivation, "chapters", lambda _: [chapter._replace(steps=[step])])
    assert main(["derive", "-o", str(tmp_path)]) == status
    texts = [
        capsys.readouterr().out,
        *(file.read_text("utf-8") for file in tmp_path.glob("course.*")),
    ]
    assert ["formula 5 fails" in text for text in texts] == [bool(status)] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["breast-cancer"], "svmopt compare"),
        (["-C", "3"], "-C needs DATA"),
        (["--convention", "times"], "unknown convention"),
    ],
)
def test_bad_input_exits_2(arguments, cause, capsys):
    assert main(["derive", *arguments]) == 2
    assert cause in capsys.readouterr().err
