"""A sweep's runs, and a run's predictions and history, as DataFrames."""

from pathlib import Path

import pandas as pd

from mwpbench.frames import frame
from mwpbench.results.collect import collect
from mwpbench.results.finding import finished_record, finished_run
from mwpbench.scoring.outcome import METRIC_FIELDS

_NAMES = ("id", "dataset", "preset", "backbone", "method", "variant", "fold", "seed", "split")


def read_runs(sweep: str | Path = "results") -> pd.DataFrame:
    """List a sweep's finished runs, a row each: its names, metrics, `seconds` and `folder`."""
    cells = (cell for board in collect([Path(sweep)]) for cell in board.cells.values())
    rows = {  # by id, since an external run is on the board of every preset
        record.run.id: {name: getattr(record.run, name) for name in _NAMES}
        | {"method": cell.method, **record.result.metrics, "seconds": record.result.seconds.total}
        | {"folder": record.folder and str(record.folder.path)}
        for cell in cells
        for record in cell.finished.values()
        if record.result
    }
    return frame(rows.values())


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
