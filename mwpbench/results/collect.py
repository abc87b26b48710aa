"""Gathering records from sweeps, reports and references into boards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from mwpbench._version import __version__
from mwpbench.errors import MwpbenchError
from mwpbench.files import digest
from mwpbench.results import compact
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.labels import label_all
from mwpbench.results.record import FoldProblems, Record, read_run
from mwpbench.results.stems import name_files
from mwpbench.settings import as_overrides
from mwpbench.store.documents import damaged
from mwpbench.store.folders import RECORDS, RunFolder, run_folders
from mwpbench.store.records import RunInfo


def collect(sources: Iterable[Path]) -> list[Board]:
    """Read boards from sources: folders with `runs/` or `records/`, or reference files."""
    return boards_of(record for source in sources for record in _read_source(source))


def collect_runs(folders: Iterable[RunFolder]) -> list[Board]:
    return boards_of(map(read_run, folders))


def _read_source(source: Path) -> Iterator[Record]:
    if not source.is_file():
        done = set()
        for record in map(read_run, run_folders(source)):
            if record.done:
                done.add(record.run.id)
            yield record
        yield from (copy for copy in compact.read_records(source) if copy.run.id not in done)
    elif source.suffix == ".json" and source.resolve().parent.name == RECORDS:
        yield from compact.read_records(source.resolve().parents[1], [source.name])
    elif source.suffix == ".json":
        yield from compact.read_reference(source)
    else:
        raise MwpbenchError(
            f"{source} holds no records: name a sweep's or a report's folder, "
            "or a .json file from `mwpbench check --save`"
        )


def finished_records(sources: Iterable[Path]) -> dict[str, list[Record]]:
    """The records of the sources' finished runs, by id. Two sources may each have one of a run."""
    found = defaultdict(list)
    for source in sources:
        for record in _read_source(source):
            if record.done:
                found[record.run.id].append(record)
    return dict(found)


def adopt(records: Iterable[Record], out: Path) -> None:
    """Copy these runs into a sweep, as compact records."""
    compact.write_records(out, documents(boards_of(records)))


def documents(boards: Iterable[Board]) -> compact.Documents:
    """Yield the compact records of these boards, with each fold's problems before its runs."""
    for board in boards:
        for fold, scored in sorted(board.problems.items()):
            yield compact.problems_document(board.info.data_key, fold, scored)
        for cell in board.cells.values():
            yield from (compact.run_document(record) for _, record in sorted(cell.records.items()))


def boards_of(records: Iterable[Record]) -> list[Board]:
    """Group records into cells and boards, whatever their order."""
    boards: dict[tuple[Any, ...], Board] = {}
    copies: dict[str, list[Record]] = defaultdict(list)
    for record in _current(list(_share_problem_lists(records))):
        copies[record.run.id].append(record)
    results = {run_id: _distinct_results(same) for run_id, same in copies.items()}
    counted = sorted((first for first, *_ in results.values()), key=_rank_of_facts)
    for key, record in _with_board_keys(counted):
        run = record.run
        board = boards.setdefault(key, Board())
        cell = board.cells.setdefault(run.cell_key, CellRuns())
        cell.records[run.seed, run.fold] = record
        cell.rivals += results[run.id][1:]
        if scored := record.scored:
            if run.metric not in record.outcomes or run.fold not in range(run.folds):
                cause = f"the result of {run.id} names a metric or fold that it does not have"
                raise damaged(scored.source, cause)
            known = board.problems.setdefault(run.fold, scored)
            if scored is not known and scored.problems != known.problems:
                raise damaged(scored.source, f"its problems are not those of {known.source}")
            if not known.facts:
                board.problems[run.fold] = scored
    ordered = [boards[key] for key in sorted(boards)]
    label_all(ordered)
    name_files(ordered)
    return ordered


def _rank_of_facts(record: Record) -> tuple[bool, bool]:
    """A sort key that puts first the runs whose facts, such as `seen`, a fold should take.

    Another version may have had another rule for a fact, and an external run may lack some.
    """
    is_current = record.result is not None and record.result.made_with.mwpbench == __version__
    return record.run.kind == "external", not is_current


def _current(records: list[Record]) -> Iterator[Record]:
    """Leave out an evaluation of weights that its run no longer has, as it was trained again."""
    models = defaultdict(set)
    for record in records:
        if record.result:
            models[record.run.id].add(record.result.model)
    for record in records:
        evaluation = record.run.evaluation
        known = models.get(evaluation.run) if evaluation and record.done else None
        if not (evaluation and known) or evaluation.model in known or None in known:
            yield record


def _distinct_results(copies: list[Record]) -> list[Record]:
    """A run's different results, of which the first counts; without any, its last plan.

    Two processors may give one run different results. The order then goes by a hash of their
    outcomes, so that neither the order of the sources nor the score decides.
    """
    by_outcomes: dict[str, Record] = {}
    for record in sorted(copies, key=lambda copy: copy.folder is None):
        if record.result:
            by_outcomes.setdefault(digest(record.result.outcomes), record)
    return [by_outcomes[key] for key in sorted(by_outcomes)] or copies[-1:]


def _share_problem_lists(records: Iterable[Record]) -> Iterator[Record]:
    """Let the runs of a fold share one list of its problems, which is most of their memory."""
    latest: dict[tuple[str, int], FoldProblems] = {}
    for record in records:
        if scored := record.scored:
            fold = record.run.data_key, record.run.fold
            if fold in latest and latest[fold].problems == scored.problems:
                scored = replace(scored, problems=latest[fold].problems)
            latest[fold] = scored
        yield replace(record, scored=scored)


def _with_board_keys(
    records: list[Record],
) -> Iterator[tuple[tuple[Any, ...], Record]]:
    """Yield each record with the key of its board. An external run joins all those of its data.

    A user's file may have been renamed between runs, so its boards take the first name in order.
    """
    kinds: dict[str, set[tuple[str, str]]] = {}
    names: dict[str, str] = {}
    for run in (record.run for record in records):
        if run.kind != "external":
            kinds.setdefault(run.data_key, set()).add(_kind_of_board(run))
        names[run.data_key] = min(names.get(run.data_key, run.dataset), run.dataset)
    for record in records:
        run = record.run
        data = run.data_key
        if run.dataset != names[data]:
            titles = msgspec.structs.replace(run.titles, dataset=names[data])
            run = msgspec.structs.replace(run, dataset=names[data], titles=titles)
        source = (run.evaluation.trained_on, run.evaluation.probe or "") if run.evaluation else ()
        joined = kinds.get(data) if run.kind == "external" else None
        for kind in joined or [_kind_of_board(run)]:
            key = names[data], source, run.split, bool(run.train_file), kind, data
            yield key, replace(record, run=run)


def _kind_of_board(run: RunInfo) -> tuple[str, str]:
    return run.preset, as_overrides(run.ranked_apart)
