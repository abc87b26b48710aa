"""A sweep's runs, and a run's predictions and history, as DataFrames."""

from pathlib import Path

import pandas as pd

from mwpbench.frames import frame
from mwpbench.records.collect import collect
from mwpbench.records.finding import finished_run

_NAMES = ("id", "dataset", "preset", "backbone", "method", "variant", "fold", "seed", "split")


def read_runs(sweep: str | Path = "results") -> pd.DataFrame:
    """A row for each finished run: its names, metrics, `seconds` and `folder`."""
    cells = (cell for board in collect([Path(sweep)]) for cell in board.cells.values())
    records = {r.run["id"]: (r, cell) for cell in cells for r in cell.finished.values()}
    return frame(
        {name: record.run[name] for name in _NAMES}
        | {"method": cell.method}
        | record.result["metrics"]
        | {"seconds": record.result["seconds"]["total"]}
        | {"folder": record.folder and str(record.folder.path)}
        for record, cell in records.values()
    )


def read_predictions(run: str | Path) -> pd.DataFrame:
    """A row for each scored problem. `run` is as `solve` takes it."""
    return frame(finished_run(run).read_predictions())


def read_history(run: str | Path) -> pd.DataFrame:
    """A row for each line that the solver logged."""
    return frame(finished_run(run).read_history())
