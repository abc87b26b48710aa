"""The committed pages must be what the committed records give."""

import re
import shutil
from pathlib import Path

from mwpbench import write_report

LEADERBOARDS = Path(__file__).parents[1] / "leaderboards"


def content(file):
    """Pictures change with matplotlib's version, and a float's last digits with the processor."""
    if file.suffix in (".png", ".html"):
        return None
    return re.sub(r"\d\.\d{10,}", lambda long: f"{float(long[0]):.9f}", file.read_text("utf-8"))


def contents(folder):
    files = {*folder.glob("*.*"), *folder.glob("*/*.*")} - {*folder.glob("*-cases.md")}
    return {str(file.relative_to(folder)): content(file) for file in files}


def test_the_pages_are_not_stale(tmp_path):
    shutil.copytree(LEADERBOARDS / "records", tmp_path / "records")
    write_report(tmp_path, out=tmp_path)
    assert contents(LEADERBOARDS) == contents(tmp_path), "run: mwpbench report leaderboards"
