"""Gathering records from sweeps, reports and references into boards."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from mwpbench.config.components import load_component
from mwpbench.config.discovery import config_files
from mwpbench.errors import MwpbenchError
from mwpbench.results import compact
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.record import FoldProblems, Record, read_run
from mwpbench.store.documents import damaged
from mwpbench.store.folders import RECORDS, RunFolder, run_folders
from mwpbench.store.presentation import with_presentation
from mwpbench.store.records import EXTERNAL


def collect(sources: Iterable[Path]) -> list[Board]:
    """Read boards from sources: folders with `runs/` or `records/`, or reference files."""
    return _boards(record for source in sources for record in _read_source(source))


def collect_runs(folders: Iterable[RunFolder]) -> list[Board]:
    return _boards(map(read_run, folders))


def _read_source(source: Path) -> Iterator[Record]:
    if not source.is_file():
        yield from map(read_run, run_folders(source))
        yield from compact.read_records(source)
    elif source.suffix == ".json" and source.resolve().parent.name == RECORDS:
        yield from compact.read_records(source.resolve().parents[1], [source.name])
    elif source.suffix == ".json":
        yield from compact.read_reference(source)
    else:
        raise MwpbenchError(
            f"{source} holds no records: name a sweep's or a report's folder, "
            "or a .json file from `mwpbench check --save`"
        )


def adopt(source: Path, out: Path, run_ids: set[str]) -> None:
    """Copy the finished runs with these ids from `source` to `out`, as compact records."""
    finished = (r for r in _read_source(source) if r.done and r.run.id in run_ids)
    compact.write_records(out, documents(_boards(finished)))


def documents(boards: Iterable[Board]) -> compact.Documents:
    """Yield the compact records of these boards, with each fold's problems before its runs."""
    for board in boards:
        for fold, scored in sorted(board.problems.items()):
            yield compact.problems_document(board.info.data_key, fold, scored)
        for cell in board.cells.values():
            yield from (compact.run_document(record) for _, record in sorted(cell.records.items()))


def _boards(records: Iterable[Record]) -> list[Board]:
    """Group records into cells and boards. Of a run's finished copies, the first counts."""
    boards: dict[tuple[Any, ...], Board] = {}
    for key, record in _with_board_keys(list(_share_problem_lists(records))):
        run, board = record.run, boards.setdefault(key, Board())
        cell = board.cells.setdefault(run.cell_key, CellRuns())
        place = run.seed, run.fold
        if place in cell.records and cell.records[place].done:
            continue
        cell.records[place] = record
        if scored := record.scored:
            if run.metric not in record.outcomes or run.fold not in range(run.folds):
                cause = f"the result of {run.id} names a metric or fold that it does not have"
                raise damaged(scored.source, cause)
            known = board.problems.setdefault(run.fold, scored)
            if scored is not known and scored.problems != known.problems:
                raise damaged(scored.source, f"its problems are not those of {known.source}")
            if not known.facts:
                board.problems[run.fold] = scored
    for board in boards.values():
        _name_cells(board)
    return [boards[key] for key in sorted(boards)]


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
        if run.preset != EXTERNAL:
            kinds.setdefault(run.data_key, set()).add((run.preset, run.ranked_apart or ""))
        names[run.data_key] = min(names.get(run.data_key, run.dataset), run.dataset)
    for record in records:
        run, data = with_presentation(record.run), record.run.data_key
        if run.dataset != names[data]:
            titles = msgspec.structs.replace(run.titles, dataset=names[data])
            run = msgspec.structs.replace(run, dataset=names[data], titles=titles)
        record = replace(record, run=run)
        source = (run.evaluation.trained_on, run.evaluation.probe or "") if run.evaluation else ()
        joined = kinds.get(data) if run.preset == EXTERNAL else None
        for kind in joined or [(run.preset, run.ranked_apart or "")]:
            yield (names[data], source, run.split, bool(run.train_file), kind, data), record


def _name_cells(board: Board) -> None:
    """Give every cell a unique name and title.

    The external systems `GPT-4` and `GPT 4` share a short name, and two releases may define a
    preset or a component differently.
    """
    cells = board.cells.values()
    spellings = Counter(short for short, _ in {(c.info.method, c.given_name) for c in cells})
    for cell in cells:
        short = cell.info.method
        cell.method = cell.given_name if spellings[short] > 1 else short
        cell.variant = " ".join([cell.info.variant, *_other_versions(cell)]).strip()
    titles, names = Counter(cell.title for cell in cells), Counter(cell.name for cell in cells)
    for key, cell in board.cells.items():
        if titles[cell.title] > 1 or names[cell.name] > 1:
            cell.variant = f"{cell.variant} config={key}".strip()
    board.cells = dict(sorted(board.cells.items(), key=lambda entry: entry[1].name))


def _other_versions(cell: CellRuns) -> Iterator[str]:
    """Yield a label for its backbone, and its method, if another version of that is installed."""
    for axis, name in {"backbone": cell.info.backbone, "method": cell.info.method}.items():
        if name in config_files(axis) and not cell.is_external:
            component = load_component(axis, name)
            version = cell.info.versions.get(axis, component.unstated_version)
            if version not in (None, component.version):
                yield f"{axis}.version={version}"
