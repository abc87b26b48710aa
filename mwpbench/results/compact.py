"""Compact records: copies of runs' records, which have no dataset text and no weights.

There is a document for each run, and one for each fold's problems. A `records/` folder has them as
files, and a reference has them all in one.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from mwpbench.files import encoded, write_if_changed
from mwpbench.results.record import FoldProblems, Record, of_config, of_result
from mwpbench.store import migrations
from mwpbench.store.documents import FORMAT, Document, checked, read_document, read_json
from mwpbench.store.folders import RECORDS, compact_files, is_finished_record
from mwpbench.store.records import ProblemFacts, RunConfig, RunResult

Documents: TypeAlias = Iterable[tuple[str, Document]]  # each with its file's name

_OF_FINISHED_RUNS = "outcomes", "losses", "metrics"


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
    """A run's compact record, with its file's name."""
    planned = RunConfig(run=record.run, settings=record.settings, failure=record.failure)
    return f"{record.run.id}.json", record.result or planned


def problems_document(data_key: str, fold: int, scored: FoldProblems) -> tuple[str, Document]:
    ids, groups = map(list, zip(*scored.problems, strict=True))
    document = CompactProblems(ids=ids, groups=groups, facts=scored.facts)
    return _problems_name(data_key, fold), document


def write_records(folder: Path, documents: Documents) -> None:
    """Write into `folder/records/`. A finished run's record is never replaced by a planned one."""
    for name, document in documents:
        path = folder / RECORDS / name
        is_plan = isinstance(document, RunConfig)
        if not (is_plan and is_finished_record(path)):
            write_if_changed(path, encoded(_as_line(document)))


def reference_text(documents: Documents) -> str:
    """The text of a reference file, with a line for each document."""
    lines = (f"{json.dumps(name)}:{_as_line(document).strip()}" for name, document in documents)
    return f'{{"format":{FORMAT},"{RECORDS}":{{\n' + ",\n".join(lines) + "\n}}\n"


def read_records(folder: Path, names: list[str] | None = None) -> Iterator[Record]:
    """Read the compact records in `folder/records/`: those with these file names, or all."""

    def read(name: str) -> tuple[Path, Any]:
        return folder / RECORDS / name, read_json(folder / RECORDS / name)

    return _read(names or [path.name for path in compact_files(folder)], read)


def read_reference(path: Path) -> Iterator[Record]:
    documents = read_document(path, _Reference).records
    names = [name for name in documents if "/" not in name]
    return _read(names, lambda name: (path, documents.get(name)))


def _read(names: list[str], read: Callable[[str], tuple[Path, Any]]) -> Iterator[Record]:
    """Read the runs of these names. `read(name)` gives a document's file and its JSON."""

    @cache
    def problems(name: str) -> FoldProblems:
        path, content = read(name)
        stored = checked(path, content, CompactProblems)
        return FoldProblems(list(zip(stored.ids, stored.groups, strict=True)), path, stored.facts)

    for name in names:
        path, content = read(name)
        if isinstance(content, dict) and not content.keys().isdisjoint(_OF_FINISHED_RUNS):
            result = checked(path, content, RunResult, migrations.compact)
            scored = problems(_problems_name(result.run.data_key, result.run.fold))
            yield of_result(result, scored, path, None)
        else:
            config = checked(path, content, RunConfig, migrations.compact)
            yield of_config(config, config.failure, None)


def _problems_name(data_key: str, fold: int) -> str:
    return f"problems/{data_key}-f{fold}.json"


def _as_line(document: Document) -> str:
    return json.dumps(document.as_dict(), ensure_ascii=False, separators=(",", ":")) + "\n"
