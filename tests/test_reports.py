"""The committed reports say what their stored numbers say, and their plans still read."""

import ast
import json
import re

import pytest

import svmopt
from experiments.reports import index
from experiments.reports.__main__ import EXPERIMENTS
from experiments.reports.bench import PLANS, ROOT
from svmopt.plans.plan import read_plan

REPORTS = ROOT / "reports"


def stored(name):
    return json.loads((REPORTS / name / "results.json").read_text())


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_page_follows_from_its_stored_results(name):
    page = EXPERIMENTS[name].page(stored(name))
    text = (REPORTS / name / "README.md").read_text(encoding="utf-8")
    assert all(block in text for block in (page.finding, *page.blocks))
    for target in re.findall(r"\]\(([^)]+)\)", text):
        assert (REPORTS / name / target).exists()


def test_the_index_is_current():
    assert index.text(EXPERIMENTS, REPORTS) == (REPORTS / "README.md").read_text(encoding="utf-8")


def test_the_verdict_on_w8a_depends_on_the_proof():
    results = stored("published")
    assert "neither is" in EXPERIMENTS["published"].page(results).finding
    for run in results["runs"]:
        run["upper"] += 0.02
    assert "too loose" in EXPERIMENTS["published"].page(results).finding


@pytest.mark.parametrize("path", sorted((ROOT / PLANS).glob("*.toml")), ids=lambda path: path.stem)
def test_a_plan_reads(path):
    assert read_plan(path).blocks


def test_the_experiments_use_only_public_names():
    for path in (ROOT / "experiments" / "reports").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.module.startswith("svmopt"), path
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "svmopt":
                assert node.attr in svmopt.__all__, path
