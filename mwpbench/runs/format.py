"""The version and shape of a run's record. A record is checked here as it is read."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError, excerpt

FORMAT = 1
# The preset of predictions that were made elsewhere.
EXTERNAL = "external"

_RUN = {
    **dict.fromkeys(["id", "data_key", "cell_key"], re.compile(r"[\w-]{1,200}")),  # they name files
    **dict.fromkeys(["dataset", "preset", "backbone", "method", "variant", "split"], str),
    **dict.fromkeys(["protocol", "metric", "supervision"], str),
    **dict.fromkeys(["fold", "seed", "folds"], int),
    "train_file": str | None,
    "titles": dict.fromkeys(["dataset", "backbone", "method"], str),
}
CONFIG = {"run": _RUN}
RESULT = {
    "run": _RUN,
    "metrics": {"answer_accuracy": int | float},
    "problems": {"scored": int},
    "seconds": {"total": int | float},
    "provenance": {
        **dict.fromkeys(["mwpbench", "cpu", "device"], str),
        "commit": str | None,
        "threads": int,
        "substitutes": dict,
    },
}
_NUMBER = int | float
FACTS = {"facts": {str: [str | int | None]}}
KNOWLEDGE = {
    "alpha": _NUMBER,
    "known_pairs": int,
    "test_edges": str,
    "density": {rule: {str: _NUMBER} for rule in ("training", "threshold", "expected")},
    "word_pairs": [{"words": [str], "probability": _NUMBER, "known": bool, "in_base": bool}],
    "operator_pairs": [{"word": str, "operator": str, "probability": _NUMBER}],
    "precision_at_50": {str: _NUMBER},
}
_WHEN = {"attempts": [int], "seconds": [_NUMBER]}
_SEARCH: dict[str, Any] = {
    **dict.fromkeys(["problems", "flawed_annotations", "corrected"], int),
    "finds": _WHEN
    | {key: [int] for key in ("solved", "solved_rightly", "formulas", "judged", "right")},
    "tests": _WHEN | {"accuracy": [_NUMBER]},
    "reached": {str: [_NUMBER]},
}
LABELS = {"labels": [{"id": str, "equation": str, "confidence": _NUMBER}]}
SUBMISSION = {
    **dict.fromkeys(["folder", "kind", "request"], str),
    "job": str | None,
    "tasks": [[str]],
}
CORRECTIONS = {
    "corrections": [
        dict.fromkeys(["id", "text", "annotation", "found"], str)
        | {"answer": _NUMBER, "value": _NUMBER | None}
    ]
}


def damaged(path: Path, cause: str) -> MwpbenchError:
    return MwpbenchError(
        f"{path} is damaged: {cause}. Restore it, or delete its run and sweep again."
    )


def read_checked(path: Path, shape: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return checked(path, json.loads(path.read_bytes()), shape)
    except FileNotFoundError:
        raise damaged(path, "it is missing") from None
    except (RecursionError, ValueError):
        raise damaged(path, "it is not JSON") from None


def checked(path: Path, document: Any, shape: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise damaged(path, "it has no format version")
    if document["format"] > FORMAT:
        raise MwpbenchError(f"{path} has format {document['format']}: upgrade mwpbench to read it")
    _check_shape(path, document, shape, "")
    return document


def checked_search(path: Path, document: Any) -> dict[str, Any]:
    """A search's figures, without anything that quotes the dataset."""
    checked(path, document, _SEARCH)
    for name in "finds", "tests":
        columns = [document[name][key] for key in _SEARCH[name]]
        if not columns[0] or any(len(column) != len(columns[0]) for column in columns):
            raise damaged(path, f"the columns of '{name}' do not pair up")
    if document["problems"] < 1 or any(
        len(own) not in (0, 2) for own in document["reached"].values()
    ):
        raise damaged(path, "its 'problems' or 'reached' cannot be")
    return {key: document[key] for key in ("format", *_SEARCH)}


def _check_shape(path: Path, value: Any, shape: Any, at: str) -> None:
    """A shape is a type, a pattern, `[shape]`, `{key: shape, …}`, or `{str: shape}`: any keys."""
    if isinstance(shape, re.Pattern):
        fits = isinstance(value, str) and bool(shape.fullmatch(value))
    else:
        fits = isinstance(value, type(shape) if isinstance(shape, dict | list) else shape)
    if not fits:
        raise damaged(path, f"'{at}' cannot be {excerpt(value)}")
    if isinstance(shape, list):
        for item in value:
            _check_shape(path, item, shape[0], at)
    elif isinstance(shape, dict):
        for key, inner in (dict.fromkeys(value, shape[str]) if str in shape else shape).items():
            place = f"{at}.{key}" if at else key
            if key not in value:
                raise damaged(path, f"it has no '{place}'")
            _check_shape(path, value[key], inner, place)
