"""The front page's ranking of each test set, across presets and encoders."""

from collections import defaultdict
from dataclasses import dataclass

from mwpbench.report.blocks import NOTHING, Block, Heading, Table, Text, percent
from mwpbench.report.cost import ProcessorColumn
from mwpbench.report.marks import ONE_SEED_FOOTNOTE, cell_page, has_one_seed
from mwpbench.report.novelty import NOVEL, Novelty
from mwpbench.report.published import PublishedColumn
from mwpbench.report.tables import (
    NEAREST_NEIGHBOUR,
    metric_title,
    nearest_neighbour_score,
    page_stem,
    solver_notes,
)
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.standings import Standing, measure
from mwpbench.settings import as_overrides, as_typed
from mwpbench.stats.paired import is_behind_best

_ABOUT_RANKINGS = (
    "Each ranking has every method's best backbone, at each preset and with each encoder. That "
    "choice is made on these scores, which it flatters a little. A trained solver with one seed "
    "cannot be tested, so rows are tested against the highest of the others. The test is corrected "
    "over all the cells that were chosen from, and noisy seeds can leave even a wide gap unproven. "
    "The nearest-neighbour baseline applies the most similar training problem's equation. A "
    "dataset's own page has every cell and variant."
)
_ABOUT_MINUTES = "Minutes are for one run, which under cross-validation is one fold."


@dataclass(frozen=True)
class _Entry:
    board: Board
    standing: Standing

    @property
    def cell(self) -> CellRuns:
        return self.standing.cell


def rankings(boards: list[Board]) -> list[Block]:
    """A heading and a table for each test set that has a cell with all its folds."""
    by_test_set = defaultdict(list)
    for board in boards:
        if not board.info.evaluation and len(board.most_folds) == board.info.folds:
            problems = tuple(board.listed(board.most_folds))
            info = board.info
            by_test_set[info.dataset, info.contents, info.split, info.limit, problems].append(board)
    processors = ProcessorColumn()
    tables = [block for alike in by_test_set.values() for block in _ranking(alike, processors)]
    about = " ".join([_ABOUT_MINUTES, *processors.notes])
    return [_ABOUT_RANKINGS, about, *tables] if tables else []


def _ranking(boards: list[Board], processors: ProcessorColumn) -> list[Block]:
    info = boards[0].info
    candidates = _candidates(boards)
    if not candidates:
        return []
    entries = _best_of_each_method(candidates)
    published = PublishedColumn(info.metric)
    novelty = _shared_novelty([entry.board for entry in entries])
    rows = [
        _names(entry, entries)
        | _scores(entry, novelty)
        | _conditions(entry)
        | _test(entry, entries, len(candidates))
        | {"Published": published.entry(entry.cell), "Minutes": processors.minutes(entry.cell)}
        for entry in entries
    ]
    notes = (novelty.notes if novelty else []) + _notes(entries)
    floors = {nearest_neighbour_score(board, info.metric) for board in boards}
    known = [floor for floor in floors if floor is not None]
    if len(known) == 1:  # else they were trained on different files
        floor_row = {"Solver": NEAREST_NEIGHBOUR, "Score": percent(known[0])}
        floor_row[NOVEL] = novelty.nearest_neighbour_entry if novelty else NOTHING
        rows.append(dict.fromkeys(rows[0], NOTHING) | floor_row)
        if known[0] > entries[0].standing.value:
            notes.insert(0, "No solver here beats recalling the most similar training problem.")
    caption = (
        f"{metric_title(info.metric)} on {boards[0].problem_count:,} problems: {info.protocol}"
    )
    notes += published.notes
    title = Text(_title(boards[0]), f"{page_stem(info.dataset)}.md")
    return [Heading(title), Table(rows, caption, notes)]


def _title(board: Board) -> str:
    splits = {"valid": "validation data, not test results", "all": "all problems"}
    limit = f"only the first {board.info.limit:,} problems" if board.info.limit else None
    words = board.info.titles.dataset, splits.get(board.info.split), limit, board.mark
    return ", ".join(filter(None, words))


def _candidates(boards: list[Board]) -> list[_Entry]:
    """The cells with all their folds, the best first. Variants and older versions are left out."""
    found: dict[frozenset[str], _Entry] = {}
    for board in boards:
        metric = board.info.metric
        cells = [cell for cell in board.main_cells if cell.complete and cell.has(metric)]
        for cell in [cell for cell in cells if not cell.is_superseded] or cells:
            # An external system is on every preset's board; and two presets may share runs.
            found.setdefault(cell.trainings, _Entry(board, measure(board, cell, metric)))
    return sorted(found.values(), key=lambda entry: (-entry.standing.value, entry.cell.title))


def _best_of_each_method(candidates: list[_Entry]) -> list[_Entry]:
    best: dict[object, _Entry] = {}
    for entry in candidates:
        cell = entry.cell
        kind = entry.board, cell.method, cell.info.supervision, cell.prompted_model
        best.setdefault(kind, entry)
    return list(best.values())


def _rank(entry: _Entry, entries: list[_Entry]) -> int:
    return 1 + sum(other.standing.value > entry.standing.value + 1e-12 for other in entries)


def _names(entry: _Entry, entries: list[_Entry]) -> dict[str, str]:
    cell = entry.cell
    rank = _rank(entry, entries)
    title = cell.solver_title + (" ‡" if entry.standing.caveats else "")
    return {
        "Rank": str(rank),
        "Solver": Text(title, cell_page(cell), bold=rank == 1),
    }


def _conditions(entry: _Entry) -> dict[str, str]:
    cell = entry.cell
    return {
        "Learns from": cell.info.supervision,
        "Preset": NOTHING if cell.is_external else cell.info.preset,
        "With": _changes(entry) or NOTHING,
    }


def _changes(entry: _Entry) -> str:
    """What sets its board or its model apart, and how many other settings it changed."""
    cell = entry.cell
    others = {key: value for key, value in cell.label.items() if key not in cell.info.ranked_apart}
    words = [as_overrides(cell.info.ranked_apart), entry.board.trained_on]
    if len(others) > 2:
        words.append(as_typed(cell.prompted_model) if cell.prompted_model else "")
        words.append(f"{len(others)} settings changed")
    else:
        words.append(as_overrides(others))
    return "; ".join(filter(None, words))


def _shared_novelty(boards: list[Board]) -> Novelty | None:
    """The novel problems, unless the boards' training files differ in which those are."""
    first, *others = (Novelty(board, board.info.metric) for board in boards)
    return first if all(other.is_novel == first.is_novel for other in others) else None


def _scores(entry: _Entry, novelty: Novelty | None) -> dict[str, str]:
    standing = entry.standing
    interval = " to ".join(map(percent, standing.ci))
    return {
        "Score": percent(standing.value),
        "95% CI": f"{interval} †" if has_one_seed(standing) else interval,
        NOVEL: novelty.entry(entry.cell) if novelty else NOTHING,
        "Seeds": str(len(standing.cell.seeds)),
    }


def _test(entry: _Entry, entries: list[_Entry], candidates: int) -> dict[str, str]:
    """Whether a row is significantly below the highest of those that can be tested."""
    metric = entry.board.info.metric
    testable = [other for other in entries if not other.cell.side(metric).lacks_seeds]
    if not testable:
        return {}
    best = testable[0]
    said = NOTHING
    if entry in testable[1:]:
        outcomes = entry.cell.outcomes(metric), best.cell.outcomes(metric)
        is_behind = is_behind_best(*outcomes, candidates, entry.board.groups(entry.cell.folds))
        said = "yes" if is_behind else "not significantly"
    return {f"Behind rank {_rank(best, entries)}": said}


def _notes(entries: list[_Entry]) -> list[str]:
    notes = []
    if any(has_one_seed(entry.standing) for entry in entries):
        notes.append(f"† {ONE_SEED_FOOTNOTE}")
    for entry in entries:
        if caveats := "; ".join(entry.standing.caveats):
            preset = "" if entry.cell.is_external else f" at {entry.cell.info.preset}"
            notes.append(f"‡ {entry.cell.solver_title}{preset}: {caveats}.")
    notes += solver_notes([entry.cell for entry in entries])
    used = sorted({what for entry in entries for what in entry.cell.substitutes})
    # Of two wordings of one substitute, the longer says all.
    fullest = (what for what in used if not any(o.startswith(what) for o in used if o != what))
    return notes + [f"Substitute {what}." for what in fullest]
