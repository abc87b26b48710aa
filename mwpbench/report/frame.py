"""The leaderboard as one long table, with a row per cell and metric."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from mwpbench.report.about import departures_text
from mwpbench.report.pages import Chapter
from mwpbench.report.published import published
from mwpbench.report.tables import nearest_neighbour_score

# The columns of leaderboard.csv, in order. docs/statistics.md explains the figures.
_COLUMNS = {
    # `variant` has the changed settings, with `validate` and `dataset.train_file`; an evaluation's
    # `trained_on` and `probe`; and `data=<key>` between two datasets of one name.
    **dict.fromkeys(["dataset", "preset", "backbone", "method", "variant", "metric"], "object"),
    **dict.fromkeys(["value", "ci_low", "ci_high"], "float64"),  # the score and its 95% interval
    "seeds": "int64",
    "seed_sd": "float64",
    "rank": "Int64",  # empty if folds are missing
    # The comparison with a baseline. With one seed it has only `baseline` and `delta`.
    **dict.fromkeys(["baseline", "test"], "object"),
    **dict.fromkeys(["delta", "delta_ci_low", "delta_ci_high", "p", "p_adjusted"], "float64"),
    "p_nadeau_bengio": "float64",  # under cross-validation
    **dict.fromkeys(["supervision", "split"], "object"),
    **dict.fromkeys(["folds", "folds_total", "problems"], "int64"),  # what was scored
    "seconds_per_run": "float64",
    "substitutes": "object",  # what stood in for a training file, parser or knowledge base
    **dict.fromkeys(["floor", "published"], "float64"),  # `floor`: the nearest-neighbour baseline
    # Where that figure is from, and why it is not like for like.
    **dict.fromkeys(["published_source", "published_differs"], "object"),
    "behind_best": "boolean",  # empty if untested
    # `departures` are the method's settings that are not its paper's.
    **dict.fromkeys(["caveats", "departures"], "object"),
}


def leaderboard_frame(chapters: list[Chapter]) -> pd.DataFrame:
    tables = Counter(chapter.board.title for chapter in chapters)
    rows = [row for c in chapters for row in _rows(c, shares_title=tables[c.board.title] > 1)]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _rows(chapter: Chapter, *, shares_title: bool) -> Iterator[dict[str, Any]]:
    board = chapter.board
    # What sets a board apart goes into `variant` too, so that no two rows have the same names.
    protocol = ["validate=true"] if board.info.split == "valid" else []
    if board.info.train_file:
        protocol.append(f"dataset.train_file={board.info.train_file}")
    if board.info.evaluation and board.is_transfer:
        protocol.append(f"trained_on={board.info.evaluation.trained_on}")
    if board.probe:
        protocol.append(f"probe={board.probe}")
    if shares_title:
        protocol.append(f"data={board.info.data_key}")
    for metric, tables in chapter.standings.items():
        nearest_neighbour = nearest_neighbour_score(board, metric)
        for standing in chain(*tables.values()):
            cell = standing.cell
            row = cell.info.as_dict() | {
                "preset": board.info.preset,
                "method": cell.method,
                "variant": " ".join([cell.variant, *protocol]).strip(),
                "metric": metric,
                "value": standing.value,
                "ci_low": standing.ci[0],
                "ci_high": standing.ci[1],
                "seeds": len(cell.seeds),
                "seed_sd": standing.seed_sd,
                "rank": standing.rank,
                "behind_best": standing.behind_best,
                "caveats": "; ".join(standing.caveats),
                "departures": departures_text(cell),
                "folds": len(cell.folds),
                "folds_total": cell.info.folds,
                "problems": len(board.listed(cell.folds)),
                "seconds_per_run": None if cell.is_external else round(cell.seconds_per_run, 2),
                "substitutes": "; ".join(cell.substitutes),
                "floor": nearest_neighbour if cell.folds == board.most_folds else None,
            }
            if standing.baseline:
                row["baseline"] = standing.baseline.name
                row["delta"] = standing.value - standing.baseline_value
            if comparison := standing.comparison:
                row["test"], row["p"] = comparison.test, comparison.p
                row["delta_ci_low"], row["delta_ci_high"] = comparison.ci
                row["p_adjusted"] = standing.p_adjusted
                row["p_nadeau_bengio"] = standing.p_nadeau_bengio
            if figure := published(cell, metric):
                row["published"], row["published_source"] = figure.value, figure.source
                row["published_differs"] = "; ".join(figure.differences)
            yield row
