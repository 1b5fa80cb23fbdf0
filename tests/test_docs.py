"""Runs the manual's examples: its `python` blocks, and the `$ svmopt` lines of `console` blocks."""

import re
import shlex
from pathlib import Path

import pytest

from svmopt.cli.app import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for line in re.findall(r"^\$ svmopt (.*)", block * (language == "console"), re.MULTILINE):
            status = main(shlex.split(line, comments=True))
            assert status in (0, 1), f"svmopt {line}: {capsys.readouterr().err}"


@pytest.mark.parametrize(
    "page",
    [*PAGES, *(ROOT / "reports").rglob("*.md")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
