from pathlib import Path
from textwrap import dedent

import pytest

from svmopt.grading.grader import grade
from svmopt.grading.grades import Rules
from svmopt.grading.submissions import submissions_in
from svmopt.grading.suite import suite

STUDENTS = Path(__file__).with_name("students.py").read_text()


@pytest.fixture
def graded(tmp_path):
    """Grades source code, which may use everything in students.py."""

    def run(source, cases=None, **settings):
        rules, path = Rules(**settings), tmp_path / "smo.py"
        path.write_text(STUDENTS + dedent(source))
        chosen = (
            cases if isinstance(cases, list) else suite(rules.level, rules.seed, rules.gap)[:cases]
        )
        return grade(submissions_in([str(path)])[0], chosen, rules)

    return run
