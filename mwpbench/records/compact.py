"""Compact records: outcomes, metrics and settings, with no dataset text and no weights.

There is a document for each run, and one for each fold's problems. A `records/` folder has them as
files, and a reference has them all in one.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from mwpbench.files import write_text
from mwpbench.records.record import DIVERGED, FAILED, Record, Scored
from mwpbench.runs import format as shapes
from mwpbench.runs.folder import RECORDS, compact_files, is_finished_record
from mwpbench.runs.format import FORMAT, checked, checked_search, damaged, read_checked

Documents: TypeAlias = Iterable[tuple[str, dict[str, Any]]]

_PAIRS_KEPT = 10
_DONE = {**shapes.CONFIG, "result": dict, "outcomes": {str: str}, "losses": [int | float]}
_PROBLEMS = {"ids": [str], "groups": [str | None], **shapes.FACTS}


def run_document(record: Record) -> tuple[str, dict[str, Any]]:
    document: dict[str, Any] = {"format": FORMAT, "run": record.run}
    if record.done:
        bits = {name: np.packbits(own).tobytes() for name, own in record.outcomes.items()}
        document |= {
            "result": {k: v for k, v in record.result.items() if k not in ("format", "run")},
            "outcomes": {name: base64.b64encode(own).decode() for name, own in bits.items()},
            "losses": record.losses,
        }
    if record.fault:
        document["fault"] = record.fault
    if record.knowledge:
        tops = {
            key: record.knowledge[key][:_PAIRS_KEPT] for key in ("word_pairs", "operator_pairs")
        }
        document["knowledge"] = record.knowledge | tops
    if record.search:
        document["search"] = record.search
    return f"{record.run['id']}.json", document


def problems_document(run: dict[str, Any], scored: Scored) -> tuple[str, dict[str, Any]]:
    ids, groups = zip(*scored.problems, strict=True)
    return _problems_name(run), {
        "format": FORMAT,
        "ids": ids,
        "groups": groups,
        "facts": scored.facts,
    }


def write_records(folder: Path, documents: Documents) -> None:
    """Into `folder/records/`. A finished run's record is never removed, nor replaced by a plan."""
    for name, document in documents:
        path, text = folder / RECORDS / name, _spelled(document)
        unchanged = path.exists() and path.read_bytes() == text.encode(errors="backslashreplace")
        if not unchanged and ("result" in document or not is_finished_record(path)):
            write_text(path, text)


def reference_text(documents: Documents) -> str:
    lines = (f"{json.dumps(name)}:{_spelled(document).strip()}" for name, document in documents)
    return f'{{"format":{FORMAT},"{RECORDS}":{{\n' + ",\n".join(lines) + "\n}}\n"


def read_records(folder: Path) -> Iterator[tuple[Record, Scored | None]]:
    def read(name: str) -> tuple[Path, Any]:
        return folder / RECORDS / name, read_checked(folder / RECORDS / name, {})

    return _read([path.name for path in compact_files(folder)], read)


def read_reference(path: Path) -> Iterator[tuple[Record, Scored | None]]:
    documents = read_checked(path, {RECORDS: dict})[RECORDS]
    names = [name for name in documents if "/" not in name]
    return _read(names, lambda name: (path, documents.get(name)))


def _read(
    names: list[str], read: Callable[[str], tuple[Path, Any]]
) -> Iterator[tuple[Record, Scored | None]]:
    @cache
    def problems(name: str) -> Scored:
        path, document = read(name)
        checked(path, document, _PROBLEMS)
        if not len(document["ids"]) == len(document["groups"]) > 0:
            raise damaged(path, "its ids and groups do not pair up")
        pairs = list(zip(document["ids"], document["groups"], strict=True))
        return Scored(pairs, path, document["facts"])

    for path, document in map(read, names):
        run = checked(path, document, shapes.CONFIG)["run"]
        fault = document.get("fault") if document.get("fault") in (FAILED, DIVERGED) else None
        if "result" not in document:
            yield Record(run, fault=fault), None
            continue
        checked(path, document, _DONE)
        result = {"format": document["format"], "run": run, **document["result"]}
        checked(path, result, shapes.RESULT)
        scored = problems(_problems_name(run))
        outcomes = _outcomes(path, document["outcomes"], result["metrics"], len(scored.problems))
        learned = document.get("knowledge") and checked(
            path, document["knowledge"], shapes.KNOWLEDGE
        )
        search = document.get("search") and checked_search(path, document["search"])
        yield (
            Record(run, result, outcomes, document["losses"], learned, search, fault=fault),
            scored,
        )


def _outcomes(
    path: Path, packed: dict[str, str], metrics: dict[str, Any], count: int
) -> dict[str, Any]:
    outcomes = {}
    for metric, score in metrics.items():
        try:
            bits = np.frombuffer(base64.b64decode(packed[metric], validate=True), np.uint8)
            outcomes[metric] = np.unpackbits(bits, count=count).astype(bool)
            whole = len(bits) == -(-count // 8) and abs(outcomes[metric].mean() - score) < 1e-9
        except (KeyError, TypeError, ValueError):
            whole = False
        if not whole:
            raise damaged(path, f"its outcomes do not give its {metric}")
    return outcomes


def _problems_name(run: dict[str, Any]) -> str:
    return f"problems/{run['data_key']}-f{run['fold']}.json"


def _spelled(document: dict[str, Any]) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n"
