"""Turns the command line's files and folders into the functions to grade."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from svmopt.errors import InputError

DEFAULT_FUNCTION = "fit"


@dataclass(frozen=True)
class Submission:
    path: Path
    function: str
    stem: str
    """Names its output files, and differs from every other submission's."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def target(self) -> str:
        """As the command line takes it."""
        return str(self.path) + ("" if self.function == DEFAULT_FUNCTION else f":{self.function}")


def submissions_in(targets: Sequence[str]) -> list[Submission]:
    found: dict[tuple[Path, str], Path] = {}
    for target in targets:
        place, colon, function = target.rpartition(":")
        if not (colon and function.isidentifier()) or Path(target).exists():
            place, function = target, DEFAULT_FUNCTION
        for path in _files(Path(place)):
            found.setdefault((path.absolute(), function), path)
    names = [path.name for path in found.values()]
    submissions, taken = [], set()
    for (absolute, function), path in found.items():
        words = [absolute.parent.name] * (names.count(path.name) > 1) + [path.stem]
        words += [function] * (function != DEFAULT_FUNCTION)
        stem = base = re.sub(r"[^\w-]", "_", "-".join(words))[:60].lstrip("-") or "_"
        copies = 1
        while stem.casefold() in taken:
            copies += 1
            stem = f"{base}-{copies}"
        taken.add(stem.casefold())
        submissions.append(Submission(path, function, stem))
    return submissions


def _files(place: Path) -> list[Path]:
    """A folder's Python files; if it has none, those of its subfolders, one a student."""
    if place.is_dir():
        for pattern in ("*.py", "*/*.py"):
            files = sorted(
                path
                for path in place.glob(pattern)
                if path.is_file()
                and not any(part.startswith((".", "__")) for part in path.relative_to(place).parts)
            )
            if files:
                return files
        raise InputError(f"the folder {place} holds no .py file")
    if not place.is_file():
        raise InputError(f"there is no file or folder {place}")
    if place.suffix != ".py":
        raise InputError(f"{place} is not a .py file; to judge a fitted model, use svmopt audit")
    return [place]
