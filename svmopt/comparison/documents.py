"""Versioned JSON files, each of which holds one record of plain values."""

import dataclasses
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from svmopt.comparison.storage import record_from
from svmopt.errors import InputError
from svmopt.io.files import write_atomically

Record = TypeVar("Record")


class NewerFormatError(InputError):
    """The file is sound as far as can be told, and must not be replaced."""


@dataclass(frozen=True)
class Format(Generic[Record]):
    name: str
    version: int
    kind: type[Record]

    def write(self, path: Path, record: Any) -> None:
        document = {"format": self.name, "version": self.version, **dataclasses.asdict(record)}
        write_atomically(path, json.dumps(document, allow_nan=False) + "\n")

    def read(self, path: str | os.PathLike[str]) -> Record:
        """From the file, or from the results.json in this folder."""
        file = Path(path, "results.json") if os.path.isdir(path) else Path(path)
        try:
            document = json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise InputError(f"{file} is not in the format {self.name}")
        if (version := document.get("version")) != self.version:
            raise NewerFormatError(
                f"{file} has version {version!r} of its format, and this svmopt knows version "
                f"{self.version}; a newer svmopt may read it"
            )
        try:
            return record_from(self.kind, document)
        except InputError as error:
            raise InputError(f"{file} is damaged: {error}") from None
