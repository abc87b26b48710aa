"""The tables of robustness and of transfer, from the evaluations of trained runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from mwpbench.data.probes import PROBES
from mwpbench.report.about import repeated_shares
from mwpbench.report.blocks import NOTHING, Table, Text, percent, shown_difference
from mwpbench.report.marks import ONE_SEED_FOOTNOTE, cell_page, marked_score, of_folds
from mwpbench.report.tables import about_preset
from mwpbench.results.boards import Board, CellRuns, table_order
from mwpbench.results.standings import measure
from mwpbench.scoring.outcome import UNPROBED
from mwpbench.stats.paired import paired_change

_METRIC = "answer_accuracy"


def robustness_tables(boards: list[Board]) -> Iterator[Table]:
    """A table for each dataset and preset: each cell's accuracy and change under each probe."""
    tables: list[list[Board]] = []
    for board in boards:
        if board.probe and board.problems:
            table = next((others for others in tables if _belongs_with(board, others)), None)
            if table is None:
                tables.append([board])
            else:
                table.append(board)
    yield from map(_robustness_table, tables)


def _belongs_with(board: Board, others: list[Board]) -> bool:
    """Whether it probes the same problems and models as these, by a probe that they lack."""
    is_new = _heading(board) not in map(_heading, others)
    return is_new and _probed(board) == _probed(others[0])


def _probed(board: Board) -> tuple[str | None, ...]:
    return board.titled(probe=False, mark=False), board.info.contents, board.contents_trained_on


def _robustness_table(boards: list[Board]) -> Table:
    order = [*PROBES, *(board.probe for board in boards)]
    boards = sorted(boards, key=lambda board: order.index(board.probe))
    entries = [(board, cell) for board in boards for cell in board.cells.values() if cell.finished]
    rows: dict[str, dict[str, str]] = {}
    for board, cell in sorted(entries, key=lambda entry: table_order(entry[1])):
        blank = {"Solver": cell.title} | dict.fromkeys(map(_heading, boards), NOTHING)
        rows.setdefault(cell.title, blank)[_heading(board)] = _change(board, cell)
    seeds = [len(cell.seeds) for _, cell in entries]
    over = "problems and seeds" if max(seeds) > 1 else "problems"
    run = boards[0].info
    notes = [
        "Each entry is the accuracy on the problems that a probe applies to, before → after "
        f"it, then the change with a 95% interval over {over}.",
        f"Protocol: {run.protocol}. {about_preset(run)}",
        *map(_about_probe, boards),
    ]
    if min(seeds) == 1:
        notes.append(f"† {ONE_SEED_FOOTNOTE}")
    title = boards[0].titled(probe=False, mark=False)
    return Table(list(rows.values()), f"Answer accuracy (%) under probes: {title}", notes)


def _heading(board: Board) -> str:
    """A probe's name, with its version if that is an earlier one, and what it should do."""
    name = str(board.probe)
    if not (probe := PROBES.get(name)):
        return name
    evaluation = board.info.evaluation
    if evaluation and evaluation.probe_version != probe.version:
        name += f", version {evaluation.probe_version}"
    return f"{name} (should {'hold' if probe.is_solvable else 'fall'})"


def _change(board: Board, cell: CellRuns) -> str:
    after, before = cell.outcomes(_METRIC), cell.outcomes(UNPROBED)
    ends = (
        f"{100 * end:+.1f}" for end in paired_change(after, before, board.groups(cell.folds)).ci
    )
    change = f"{shown_difference(after.mean(), before.mean())} [{', '.join(ends)}]"
    partial = of_folds(len(cell.folds), cell.info.folds)
    text = f"{percent(before.mean())} → {percent(after.mean())} ({change}{partial})"
    return Text(f"{text} †" if len(cell.seeds) == 1 else text, cell_page(cell))


def _about_probe(board: Board) -> str:
    name = str(board.probe)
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
        if tested:
            yield _transfer_table(preset, tested)


def _transfer_table(preset: str, tested: list[tuple[Board, CellRuns]]) -> Table:
    boards = [board for board, _ in tested]
    columns = _titles({b: (b.info.titles.dataset, b.info.contents) for b in boards})
    sources = _titles({b: (b.trained_on, b.contents_trained_on) for b in boards})
    rows: list[dict[str, str]] = []
    for board, cell in sorted(tested, key=lambda pair: (table_order(pair[1]), sources[pair[0]])):
        names = {"Solver": cell.title, "Trained on": sources[board]}
        free = (
            row for row in rows if names.items() <= row.items() and row[columns[board]] == NOTHING
        )
        if (row := next(free, None)) is None:
            row = names | dict.fromkeys(columns.values(), NOTHING)
            rows.append(row)
        row[columns[board]] = _transfer_entry(board, cell)
    notes = [
        "Columns are the datasets tested on, each by its headline metric, with a 95% interval. "
        '"Seen" is the share of the test problems whose template is in the training part.',
        "† marks one seed, and ‡ a caveat on the dataset's page, such as a large overlap.",
    ]
    return Table(rows, f"Accuracy (%) on other datasets: preset {preset}", notes)


def _titles(datasets: dict[Board, tuple[str, str | None]]) -> dict[Board, str]:
    """Each dataset's title, with the digest of its contents if another has that title too."""
    uses = Counter(title for title, _ in set(datasets.values()))
    return {
        board: f"{title} (contents {contents})" if contents and uses[title] > 1 else title
        for board, (title, contents) in datasets.items()
    }


def _transfer_entry(board: Board, cell: CellRuns) -> str:
    score = marked_score(measure(board, cell, board.info.metric), interval=True)
    shares = repeated_shares([cell])
    seen = f"{percent(shares[1], 0)}% seen" if shares else "overlap unknown"
    return Text(f"{score}, {seen}", cell_page(cell))
