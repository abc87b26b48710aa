"""The tables of robustness and of transfer, from the evaluations of trained runs."""

from collections import defaultdict
from collections.abc import Iterator

from mwpbench.data.probes import PROBES
from mwpbench.report.about import repeated_shares
from mwpbench.report.blocks import NOTHING, Table, Text, percent, shown_difference
from mwpbench.report.tables import (
    ONE_SEED_FOOTNOTE,
    about_preset,
    cell_page,
    marked_score,
    table_order,
)
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import measure
from mwpbench.scoring.outcome import UNPROBED
from mwpbench.stats.paired import paired_change

_METRIC = "answer_accuracy"


def robustness_tables(boards: list[Board]) -> Iterator[Table]:
    """A table for each dataset and preset: each cell's accuracy and change under each probe."""
    by_title: dict[str, dict[str, Board]] = defaultdict(dict)
    for board in boards:
        if board.probe and board.problems:
            by_title[board.title.replace(f", probe {board.probe}", "")][board.probe] = board
    for title, probed in by_title.items():
        names = sorted(probed, key=[*PROBES, *probed].index)
        entries = {
            (cell.title, name): (cell, _change(probed[name], cell))
            for name in names
            for cell in probed[name].cells.values()
            if cell.finished
        }
        cells = sorted((cell for cell, _ in entries.values()), key=table_order)
        rows = [
            {"Solver": solver}
            | {_heading(n): entries.get((solver, n), (None, NOTHING))[1] for n in names}
            for solver in dict.fromkeys(cell.title for cell in cells)
        ]
        info, has_seeds = cells[0].info, any(len(cell.seeds) > 1 for cell in cells)
        notes = [
            "Each entry is the accuracy on the problems that a probe applies to, before → after "
            f"it, then the change with a 95% interval over problems{' and seeds' * has_seeds}.",
            f"Protocol: {info.protocol}. {about_preset(info.preset)}",
            *(_about_probe(name, probed[name]) for name in names),
            *[f"† {ONE_SEED_FOOTNOTE}"] * any(len(cell.seeds) == 1 for cell in cells),
        ]
        yield Table(rows, f"Answer accuracy (%) under probes: {title}", notes)


def _heading(name: str) -> str:
    probe = PROBES.get(name)
    return f"{name} (should {'hold' if probe.is_solvable else 'fall'})" if probe else name


def _change(board: Board, cell: CellRuns) -> str:
    after, before = cell.outcomes(_METRIC), cell.outcomes(UNPROBED)
    ends = (
        f"{100 * end:+.1f}" for end in paired_change(after, before, board.groups(cell.folds)).ci
    )
    change = f"{shown_difference(after.mean(), before.mean())} [{', '.join(ends)}]"
    partial = f", {len(cell.folds)} of {cell.info.folds} folds" * (not cell.complete)
    text = f"{percent(before.mean())} → {percent(after.mean())} ({change}{partial})"
    return Text(text + " †" * (len(cell.seeds) == 1), cell_page(cell))


def _about_probe(name: str, board: Board) -> str:
    fullest = max(board.cells.values(), key=lambda cell: len(cell.folds))
    counts = [result.problems for result in fullest.results[: len(fullest.folds)]]
    applied, skipped = sum(c.scored for c in counts), sum(c.skipped or 0 for c in counts)
    about = f"{probe.description}, and " if (probe := PROBES.get(name)) else ""
    return f"The probe {name} {about}applies to {applied:,} of {applied + skipped:,} problems."


def transfer_tables(boards: list[Board]) -> Iterator[Table]:
    """A table for each preset: cells and what they were trained on, by the dataset tested on."""
    by_preset: dict[str, list[tuple[Board, CellRuns]]] = defaultdict(list)
    for board in (board for board in boards if board.is_transfer and not board.probe):
        by_preset[board.info.preset] += [(board, c) for c in board.cells.values() if c.finished]
    for preset, tested in by_preset.items():
        columns = dict.fromkeys((board.info.titles.dataset for board, _ in tested), NOTHING)
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for board, cell in sorted(
            tested, key=lambda pair: (table_order(pair[1]), _source(pair[1]))
        ):
            names = {"Solver": cell.title, "Trained on": _source(cell)}
            row = rows.setdefault((cell.title, _source(cell)), names | columns)
            standing = measure(board, cell, board.info.metric)
            seen = "".join(f", {percent(s, 0)}% seen" for s in repeated_shares([cell])[1:])
            score = marked_score(standing, interval=True) + (seen or ", overlap unknown")
            row[board.info.titles.dataset] = Text(score, cell_page(cell))
        notes = [
            "Columns are the datasets tested on, each by its headline metric, with a 95% interval. "
            '"Seen" is the share of the test problems whose template is in the training part.',
            "† marks one seed, and ‡ a caveat on the dataset's page, such as a large overlap.",
        ]
        if rows:
            yield Table(
                list(rows.values()), f"Accuracy (%) on other datasets: preset {preset}", notes
            )


def _source(cell: CellRuns) -> str:
    """What a transfer's cell was trained on."""
    evaluation, file = cell.info.evaluation, cell.info.train_file
    return " with ".join(filter(None, [evaluation.title if evaluation else None, file]))
