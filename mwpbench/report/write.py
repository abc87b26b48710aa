"""Writing a report: the function behind `mwpbench report`."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from mwpbench.errors import MwpbenchError
from mwpbench.report.collect import collect
from mwpbench.report.files import write_files
from mwpbench.report.frame import leaderboard_frame
from mwpbench.report.markdown import pages
from mwpbench.report.terminal import plain_text


@dataclass(frozen=True, kw_only=True, eq=False)
class Report:
    """`leaderboard` is `leaderboard.csv`, and `text` the tables as the terminal shows them."""

    folder: Path
    leaderboard: pd.DataFrame = field(repr=False)
    text: str = field(repr=False)


def write_report(sweep: str | Path, *more: str | Path, out: str | Path | None = None) -> Report:
    """Write leaderboards for the runs in these sweeps' folders, finished or not.

    They go to `out`, by default `report/` in the first folder.
    """
    folder = Path(sweep) / "report" if out is None else Path(out)
    boards = collect(map(Path, (sweep, *more)))
    if not boards:
        raise MwpbenchError(f"{sweep} holds no runs")
    frame = leaderboard_frame(boards)
    table = frame.to_csv(index=False, lineterminator="\n")
    write_files(folder, {**pages(boards), "leaderboard.csv": table})
    return Report(folder=folder, leaderboard=frame, text=plain_text(boards))
