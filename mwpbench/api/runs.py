"""A sweep's runs, and a run's predictions and history, as DataFrames."""

from pathlib import Path

import pandas as pd

from mwpbench.frames import frame
from mwpbench.results.collect import collect
from mwpbench.results.finding import finished_record, finished_run
from mwpbench.scoring.outcome import METRIC_FIELDS

_NAMES = ("id", "dataset", "preset", "backbone", "method", "variant", "fold", "seed", "split")


def read_runs(sweep: str | Path = "results") -> pd.DataFrame:
    """List a sweep's finished runs, a row each.

    It has a run's names, its metrics, `seconds` and `folder`, and then a column for each setting,
    by its dotted name. That is empty in a run which has no such setting.
    """
    cells = (cell for board in collect([Path(sweep)]) for cell in board.cells.values())
    rows = {}  # by id, since an external run is on the board of every preset
    settings = {}
    for cell in cells:
        for record in cell.finished.values():
            assert record.result
            row = {name: getattr(record.run, name) for name in _NAMES}
            row |= {"method": cell.method, "variant": cell.variant, **record.result.metrics}
            row["seconds"] = record.result.seconds.total
            row["folder"] = record.folder and str(record.folder.path)
            rows[record.run.id] = row
            settings[record.run.id] = {k: v for k, v in record.settings.items() if k not in row}
    return pd.concat([frame(rows.values()), frame(settings.values())], axis="columns")


def read_predictions(run: str | Path) -> pd.DataFrame:
    """Read a run's predictions, a row per scored problem.

    `run` is a folder, a cell's name, or a compact record's file. A compact record has only each
    problem's `id`, its `group`, and whether it was right.
    """
    record = finished_record(run)
    if record.folder:
        return frame(outcome.as_row() for outcome in record.folder.read_predictions())
    assert record.scored, "a finished run has its problems"
    columns = {METRIC_FIELDS[metric]: right for metric, right in record.outcomes.items()}
    return frame(
        {"id": name, **{field: bool(right[at]) for field, right in columns.items()}, "group": group}
        for at, (name, group) in enumerate(record.scored.problems)
    )


def read_history(run: str | Path) -> pd.DataFrame:
    """Read a run's history, a row for each line that the solver logged."""
    return frame(finished_run(run).read_history())
