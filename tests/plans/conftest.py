import json
from pathlib import Path

import pytest

from svmopt.cli.app import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Writes plan.toml if given its text, runs it into `out`, and returns the JSON or the error."""
    monkeypatch.chdir(tmp_path)
    Path("line.csv").write_text("x,label\n0,no\n1,yes\n2,no\n4,yes\n")

    def running(text=None, *options, status=0):
        if text is not None:
            Path("plan.toml").write_text(text)
        local = [] if "--scheduler" in options else ["--workers", "1"]
        code = main(["run", "plan.toml", "-o", "out", "--json", *local, *options])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status == 2 else json.loads(printed.out)

    return running
