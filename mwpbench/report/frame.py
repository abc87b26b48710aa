"""The leaderboard as one long table: a row a cell and metric."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from mwpbench.report.pages import Chapter
from mwpbench.report.published import published
from mwpbench.report.tables import nearest_neighbour_score
from mwpbench.results.standings import Standing

_COLUMNS = {
    **dict.fromkeys(["dataset", "preset", "backbone", "method", "variant", "metric"], "object"),
    **dict.fromkeys(["value", "ci_low", "ci_high"], "float64"),
    "seeds": "int64",
    "seed_sd": "float64",
    "rank": "Int64",
    **dict.fromkeys(["baseline", "test"], "object"),
    **dict.fromkeys(["delta", "delta_ci_low", "delta_ci_high", "p", "p_adjusted"], "float64"),
    "p_nadeau_bengio": "float64",
    **dict.fromkeys(["supervision", "split"], "object"),
    **dict.fromkeys(["folds", "folds_total", "problems"], "int64"),
    "seconds_per_run": "float64",
    "substitutes": "object",
    **dict.fromkeys(["floor", "published"], "float64"),
    **dict.fromkeys(["published_source", "published_differs"], "object"),
    "behind_best": "boolean",
    "caveats": "object",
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
    if shares_title:
        protocol.append(f"data={board.info.data_key}")
    for metric, tables in chapter.standings.items():
        nearest_neighbour = nearest_neighbour_score(board, metric)
        for table in tables.values():
            for row in table:
                cell = row.cell
                yield {
                    **cell.info.as_dict(),
                    "preset": board.info.preset,
                    "method": cell.method,
                    "variant": " ".join([cell.variant, *protocol]).strip(),
                    "metric": metric,
                    "value": row.value,
                    "ci_low": row.ci[0],
                    "ci_high": row.ci[1],
                    "seeds": len(cell.seeds),
                    "seed_sd": row.seed_sd,
                    "rank": row.rank,
                    "behind_best": row.behind_best,
                    "caveats": "; ".join(row.caveats),
                    **_test(row),
                    "folds": len(cell.folds),
                    "folds_total": cell.info.folds,
                    "problems": sum(len(board.problems[fold].problems) for fold in cell.folds),
                    "seconds_per_run": None if cell.is_external else round(cell.seconds_per_run, 2),
                    "substitutes": "; ".join(cell.substitutes),
                    "floor": nearest_neighbour if cell.folds == board.most_folds else None,
                    **_published(row, metric),
                }


def _published(row: Standing, metric: str) -> dict[str, Any]:
    if not (figure := published(row.cell, metric)):
        return {}
    return {
        "published": figure.value,
        "published_source": figure.source,
        "published_differs": "; ".join(figure.differences),
    }


def _test(row: Standing) -> dict[str, Any]:
    if not row.baseline:
        return {}
    difference = {"baseline": row.baseline.name, "delta": row.value - row.baseline_value}
    if not row.comparison:
        return difference
    return difference | {
        "test": row.comparison.test,
        "delta_ci_low": row.comparison.ci[0],
        "delta_ci_high": row.comparison.ci[1],
        "p": row.comparison.p,
        "p_adjusted": row.p_adjusted,
        "p_nadeau_bengio": row.p_nadeau_bengio,
    }
