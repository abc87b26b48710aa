"""Compact records: outcomes, metrics and settings, with no dataset text and no weights.

There is a document for each run, and one for each fold's problems. A `records/` folder has them as
files, and a reference has them all in one.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from msgspec.structs import replace

from mwpbench.files import write_text
from mwpbench.results.record import FoldProblems, Record
from mwpbench.stats.variance import Outcomes
from mwpbench.store.documents import FORMAT, Document, checked, damaged, read_document
from mwpbench.store.folders import RECORDS, compact_files, is_finished_record
from mwpbench.store.graphs import GraphSummary
from mwpbench.store.records import ProblemFacts, RunInfo, RunResult
from mwpbench.store.searches import Search

T = TypeVar("T")
Documents: TypeAlias = Iterable[tuple[str, Document]]  # each with its file's name

_PAIRS_KEPT = 10


class CompactRun(Document, frozen=True, kw_only=True):
    """`records/<run id>.json`. A run that is not done has only `run`, and perhaps `fault`."""

    run: RunInfo
    result: dict[str, Any] | None = None  # the other fields of its RunResult
    outcomes: dict[str, str] | None = None  # by metric: a bit a problem, packed, in base64
    losses: list[float] | None = None  # by epoch
    fault: str | None = None  # `failed` or `diverged`
    knowledge: GraphSummary | None = None  # with only the first few pairs
    search: Search | None = None  # without its corrections


class CompactProblems(ProblemFacts, frozen=True, kw_only=True):
    """`records/problems/<data key>-f<fold>.json`: the problems that the outcomes follow."""

    ids: list[str]
    groups: list[str | None]

    def __post_init__(self) -> None:
        if not len(self.ids) == len(self.groups) > 0:
            raise ValueError("its ids and groups do not pair up")


class _Reference(Document, frozen=True, kw_only=True):
    """A file from `mwpbench check --save`."""

    records: dict[str, Any]  # the documents of a `records/` folder, by name


def run_document(record: Record) -> tuple[str, Document]:
    """Convert a record to its compact form, with its file's name."""
    compact = CompactRun(run=record.run, fault=record.fault)
    if record.result:
        bits = {name: np.packbits(right).tobytes() for name, right in record.outcomes.items()}
        result = {k: v for k, v in record.result.as_dict().items() if k not in ("format", "run")}
        outcomes = {name: base64.b64encode(packed).decode() for name, packed in bits.items()}
        compact = replace(compact, result=result, outcomes=outcomes, losses=record.losses)
    if graph := record.knowledge:
        pairs = {key: getattr(graph, key)[:_PAIRS_KEPT] for key in ("word_pairs", "operator_pairs")}
        compact = replace(compact, knowledge=replace(graph, **pairs))
    if record.search:
        compact = replace(compact, search=replace(record.search, corrections=[]))
    return f"{record.run.id}.json", compact


def problems_document(data_key: str, fold: int, scored: FoldProblems) -> tuple[str, Document]:
    ids, groups = map(list, zip(*scored.problems, strict=True))
    document = CompactProblems(ids=ids, groups=groups, facts=scored.facts)
    return _problems_name(data_key, fold), document


def write_records(folder: Path, documents: Documents) -> None:
    """Write into `folder/records/`. A finished run's record is never replaced by a planned one."""
    for name, document in documents:
        path, text = folder / RECORDS / name, _as_line(document)
        unchanged = path.exists() and path.read_bytes() == text.encode(errors="backslashreplace")
        is_plan = isinstance(document, CompactRun) and not document.result
        if not unchanged and not (is_plan and is_finished_record(path)):
            write_text(path, text)


def reference_text(documents: Documents) -> str:
    """The text of a reference file, with a line for each document."""
    lines = (f"{json.dumps(name)}:{_as_line(document).strip()}" for name, document in documents)
    return f'{{"format":{FORMAT},"{RECORDS}":{{\n' + ",\n".join(lines) + "\n}}\n"


def read_records(folder: Path, names: list[str] | None = None) -> Iterator[Record]:
    """Read the compact records in `folder/records/`: those with these file names, or all."""

    def read(name: str, model: type[T]) -> tuple[Path, T]:
        return folder / RECORDS / name, read_document(folder / RECORDS / name, model)

    return _read(names or [path.name for path in compact_files(folder)], read)


def read_reference(path: Path) -> Iterator[Record]:
    documents = read_document(path, _Reference).records
    names = [name for name in documents if "/" not in name]
    return _read(names, lambda name, model: (path, checked(path, documents.get(name), model)))


def _read(names: list[str], read: Callable[[str, Any], tuple[Path, Any]]) -> Iterator[Record]:
    """Read the runs of these names. `read(name, model)` gives a document's file and content."""

    @cache
    def problems(name: str) -> FoldProblems:
        path, stored = read(name, CompactProblems)
        return FoldProblems(list(zip(stored.ids, stored.groups, strict=True)), path, stored.facts)

    for name in names:
        path, stored = read(name, CompactRun)
        run, fault = stored.run, stored.fault
        if stored.result is None:
            yield Record(run, fault=fault)
            continue
        result = checked(path, {"format": stored.format, "run": run, **stored.result}, RunResult)
        scored = problems(_problems_name(run.data_key, run.fold))
        outcomes = _outcomes(path, stored.outcomes, result.metrics, len(scored.problems))
        details = stored.losses or [], stored.knowledge, stored.search
        yield Record(run, result, outcomes, *details, fault=fault, scored=scored)


def _outcomes(
    path: Path, packed: dict[str, str], metrics: dict[str, float], count: int
) -> dict[str, Outcomes]:
    """Unpack each metric's outcomes, which must give its stored score."""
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


def _problems_name(data_key: str, fold: int) -> str:
    return f"problems/{data_key}-f{fold}.json"


def _as_line(document: Document) -> str:
    return json.dumps(document.as_dict(), ensure_ascii=False, separators=(",", ":")) + "\n"
