"""Writing a report's files."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from mwpbench.errors import MwpbenchError
from mwpbench.files import write_text
from mwpbench.report.collect import collect
from mwpbench.report.frame import leaderboard_frame
from mwpbench.report.markdown import MARK, pages
from mwpbench.report.terminal import plain_text

_CSV = "leaderboard.csv"
_CSV_START = "dataset,preset,backbone,method,"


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
    files = {**pages(boards), _CSV: frame.to_csv(index=False, lineterminator="\n")}
    for name in files:
        if (folder / name).exists() and not _is_ours(folder / name):
            raise MwpbenchError(
                f"{folder / name} was not written by mwpbench, so it is left as it is; "
                "move it, or write the report elsewhere"
            )
    for name, text in files.items():
        write_text(folder / name, text)
    return Report(folder=folder, leaderboard=frame, text=plain_text(boards))


def _is_ours(path: Path) -> bool:
    start = (_CSV_START if path.name == _CSV else MARK).encode()
    with path.open("rb") as file:
        return start in file.read(len(start) + 3)  # an editor may have added a byte-order mark
