"""Describing how a board's and a cell's results were made, and which runs are missing."""

from collections.abc import Iterable
from statistics import fmean

from mwpbench.report.blocks import NOTHING, Block, Heading, Table, Text, percent
from mwpbench.report.published import departures_text
from mwpbench.results.boards import Board, CellRuns, table_order
from mwpbench.settings import as_typed
from mwpbench.store.folders import RECORDS
from mwpbench.store.records import Provenance


def conditions(board: Board) -> str:
    """A paragraph on a board's protocol, its problems, and what its runs were made with."""
    sentences = [f"Protocol: {board.info.protocol}."]
    if len(board.problems) == board.info.folds:
        folds = sorted(board.problems)
        groups = board.groups(folds)
        related = "" if groups is None else f", in {groups.max() + 1:,} groups of related ones"
        which = "only the first " if board.info.limit else ""
        sentences.append(f"Scored on {which}{len(board.listed(folds)):,} problems{related}.")
    sentences += [overlap(board)] if board.is_transfer and not board.probe else []
    seeds = sorted({seed for cell in board.cells.values() for seed in cell.seeds})
    if len(seeds) > 3 and seeds[-1] - seeds[0] == len(seeds) - 1:
        sentences.append(f"Seeds {seeds[0]} to {seeds[-1]}.")
    elif seeds:
        word = "Seeds" if len(seeds) > 1 else "Seed"
        sentences.append(f"{word} {', '.join(map(str, seeds))}.")
    trained = (cell for cell in board.cells.values() if not cell.is_external)
    made = [result.made_with for cell in trained for result in cell.results]
    results = [result for cell in board.cells.values() for result in cell.results]
    facts = {
        "Hardware": (p.processor for p in made),
        "Code": (f"mwpbench {p.mwpbench}" + (f" ({p.commit})" if p.commit else "") for p in made),
        "Parser": (p.parser for p in made if p.parser),
        "Served": (_served(p) for p in made if p.served_model),
        "Reader of responses": (f"version {r.reader}" for r in results if r.reader),
    }
    for name, values in facts.items():
        if distinct := sorted(set(values)):
            sentences.append(f"{name}: {'; '.join(distinct)}.")
    for cell in board.cells.values():
        if len(cell.seeds) < len(cell.finished_seeds(cell.folds)):
            sentences.append(f"The seeds of {cell.title} have equal outcomes, and count once.")
    return " ".join([*sentences, *substitutes(board)])


def _served(made_with: Provenance) -> str:
    fingerprint = made_with.system_fingerprint
    return f"{made_with.served_model}" + (f" ({fingerprint})" if fingerprint else "")


def overlap(board: Board) -> str:
    """A sentence on how much of a transfer's test set was in its training part."""
    shares = repeated_shares(board.cells.values())
    if not shares:
        return "The overlap with its training part is unknown, as that was not at hand."
    exact, templates = map(percent, shares)
    return (
        f"Its training part has {exact}% of them word for word, and the templates of {templates}%."
    )


def repeated_shares(cells: Iterable[CellRuns]) -> tuple[float, ...]:
    """The mean shares of test problems that were trained on: exactly, and by their template."""
    counts = [r.problems for cell in cells for r in cell.results if r.problems.repeated is not None]
    exact = ((count.repeated or 0) / count.scored for count in counts)
    templates = ((count.repeated_templates or 0) / count.scored for count in counts)
    return (fmean(exact), fmean(templates)) if counts else ()


def substitutes(board: Board) -> list[str]:
    """A sentence for each thing that stood in for another, naming the cells unless it is all."""
    cells = [cell for cell in board.cells.values() if cell.finished]
    users: dict[str, list[str]] = {}
    for cell in cells:
        for substitute in cell.substitutes:
            users.setdefault(substitute, []).append(cell.title)
    return [
        f"Substitute {what}" + (f", in {', '.join(titles)}." if len(titles) < len(cells) else ".")
        for what, titles in sorted(users.items())
    ]


def departure_blocks(board: Board) -> list[Block]:
    """A table with a row for each method that departs, or for each way in which it does."""
    backbones: dict[tuple[str, str], dict[str, None]] = {}
    for cell in sorted(board.cells.values(), key=table_order):
        if text := departures_text(cell):
            titles = cell.info.titles
            backbones.setdefault((titles.method, text), {})[titles.backbone] = None
    rows = [
        {"Method": method, "Backbones": ", ".join(names), "Setting here (in the paper)": text}
        for (method, text), names in backbones.items()
    ]
    return [Table(rows)] if rows else []


def unfinished_cells(board: Board) -> list[str]:
    """A line for each cell whose planned runs are not all in its score."""
    lines = []
    for cell in board.cells.values():
        counted = len(cell.finished_seeds(cell.folds)) * len(cell.folds)
        done = len(cell.finished)
        planned = len(cell.records)
        if counted < planned:
            line = f"{cell.title}: {done} of {planned} runs done"
            if counted < done:
                line += f", and {counted} counted (a seed counts with all its folds)"
            lines.append(line)
    return lines


def cell_blocks(board: Board, cell: CellRuns) -> list[Block]:
    """A cell's page: its runs, each linked to its record, and its settings."""
    metric = board.info.metric
    runs = [
        {
            "Run": Text(record.run.id, f"../{RECORDS}/{record.run.id}.json"),
            "Seed": str(seed),
            "Fold": str(fold),
            "Score": percent(record.outcomes[metric].mean()) if record.done else "…",
            "Seconds": f"{record.result.seconds.total:.0f}"
            if record.result and not cell.is_external
            else NOTHING,
        }
        for (seed, fold), record in sorted(cell.records.items())
    ]
    blocks: list[Block] = [Heading(cell.title, 1), board.title, Table(runs, "Runs")]
    rows = [{"Setting": key, "Value": _value(cell, key)} for key in cell.settings]
    return [*blocks, Table(rows, "Settings")] if rows else blocks


def _value(cell: CellRuns, key: str) -> str:
    """A setting's value in a cell. Its runs may differ in one that is tuned, or is not in ids."""
    if cell.tuning_trials:
        by_fold = {result.run.fold: as_typed(result.settings.get(key)) for result in cell.results}
        if len(set(by_fold.values())) > 1:
            return "; ".join(f"fold {fold}: {value}" for fold, value in by_fold.items())
    if any(key in record.run.not_in_id for record in cell.records.values()):
        values = (result.settings[key] for result in cell.results if key in result.settings)
        return " or ".join(dict.fromkeys(map(as_typed, [cell.settings[key], *values])))
    return as_typed(cell.settings[key])
