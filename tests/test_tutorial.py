"""The tutorial, followed as it is written, on the embedded dataset. CI runs it apart."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text("utf-8")


@pytest.mark.slow
def test_it_ends_in_a_tested_table(tmp_path):
    for name, content in re.findall(r"Save this as `(.+?)`:\n\n```\w+\n(.*?)```", TUTORIAL, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content, "utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.S))
    script = script.replace("dataset=svamp", "dataset=toy preset=smoke")
    script = re.sub(r"--trials \d+", "--trials 2", script)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert "crossed t-test" in printed and "Xie and Sun (2019)" in printed
    assert "crossed-t" in (tmp_path / "results/report/leaderboard.csv").read_text("utf-8")
    table = (tmp_path / "table.tex").read_text("utf-8")
    assert "GTS + Word dropout (tuned)" in table
