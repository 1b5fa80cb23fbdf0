"""Stored records as JSON. Reading checks every value against the record's type annotations."""

import dataclasses
import json
import math
import os
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from svmopt.errors import InputError, require_choice
from svmopt.records.certificate import Verdict
from svmopt.records.comparison import ComparisonRecord
from svmopt.records.problem import FORMULATIONS

FORMAT, VERSION = "svmopt-comparison", 1
Record = TypeVar("Record")
_hints = cache(get_type_hints)


def document_of(record: ComparisonRecord) -> dict[str, Any]:
    """The record, led by the keys that every command's JSON has."""
    whole = dataclasses.asdict(record)
    summary = {key: whole["answer"][key] for key in ("verdict", "lower", "upper", "gap")}
    size = {key: whole["setting"][key] for key in ("rows", "features")}
    return {"format": FORMAT, "version": VERSION, **summary, **size, **whole}


def summary_of(record: ComparisonRecord) -> dict[str, Any]:
    """What `--json` prints: the document without what only the figures need."""
    document = document_of(record)
    for key in ("format", "version", "answer", "portrait"):
        del document[key]
    for run in document["runs"]:
        del run["history"]
    document["mercer"] = document.pop("spectrum")["verdict"]
    return document


def json_of(record: ComparisonRecord) -> str:
    """Strict JSON, with a line for each key and each run."""
    lines = []
    for key, value in document_of(record).items():
        if key == "runs":
            text = (
                "[\n  " + ",\n  ".join(json.dumps(run, allow_nan=False) for run in value) + "\n ]"
            )
        else:
            text = json.dumps(value, allow_nan=False)
        lines.append(f' "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_comparison(path: str | os.PathLike[str]) -> ComparisonRecord:
    """From a results.json, or from the folder that holds one."""
    file = Path(path) / "results.json" if os.path.isdir(path) else Path(path)
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{file} is not the results file of a comparison")
    if document.get("version") != VERSION:
        raise InputError(
            f"{file} has format version {document.get('version')!r}, and this svmopt reads "
            f"version {VERSION}; a newer svmopt may read it"
        )
    try:
        return _coherent(record_from(ComparisonRecord, document))
    except InputError as error:
        raise InputError(f"{file} is damaged: {error}") from None


def _coherent(record: ComparisonRecord) -> ComparisonRecord:
    """Checks what the types alone cannot: the vocabulary, and the shapes of the arrays."""
    if not record.runs:
        raise InputError("it has no runs")
    for verdict in (record.answer.verdict, *(run.verdict for run in record.runs if run.verdict)):
        require_choice("verdict", verdict, list(Verdict))
    for run in record.runs:
        require_choice("formulation", run.formulation, FORMULATIONS)
    if portrait := record.portrait:
        classes, bins = record.setting.classes, len(portrait.margin_edges) - 1
        fits = len(portrait.kinds) == len(portrait.margin_counts) == len(classes)
        fits &= bins > 0 and {len(row) for row in portrait.margin_counts} == {bins}
        for pair in portrait.boundaries:
            side = len(pair.values)
            fits &= side > 1 and {len(row) for row in pair.values} == {side}
            fits &= bool(pair.points) and set(pair.classes) <= set(classes)
        if not fits:
            raise InputError("the portrait's arrays do not fit each other")
    return record


def record_from(kind: type[Record], document: object) -> Record:
    """The inverse of `dataclasses.asdict` and JSON, for any record of plain values."""
    record: Record = _read(kind, document, "")
    return record


def _read(kind: Any, value: Any, place: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType and NoneType in arguments:
        return None if value is None else _read(arguments[0], value, place)
    if origin is tuple and isinstance(value, list | tuple):
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        if len(kinds) == len(value):
            return tuple(_read(kinds[i], item, f"{place}[{i}]") for i, item in enumerate(value))
    elif origin is dict and isinstance(value, dict):
        return {key: _read(arguments[1], item, f"{place}.{key}") for key, item in value.items()}
    elif isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = {}
        for field in dataclasses.fields(kind):
            inner = f"{place}.{field.name}".lstrip(".")
            if field.name in value:
                fields[field.name] = _read(_hints(kind)[field.name], value[field.name], inner)
            elif field.default is dataclasses.MISSING:
                raise InputError(f"{inner} is missing")
        return kind(**fields)
    elif kind is float and type(value) in (int, float):
        if abs(value) <= math.nextafter(math.inf, 0):
            return float(value)
    elif type(value) is kind:
        return value
    raise InputError(f"{place or 'the record'} cannot be {ascii(value)[:40]}")
