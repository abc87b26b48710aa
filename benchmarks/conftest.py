"""The fixtures that time work beside a baseline or a release, and a summary of their figures."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from checkouts import RELEASE, ROOT, Checkout
from measuring import Race

from mwpbench.store.provenance import provenance

_figures: dict[str, dict[str, Any]] = {}


@pytest.fixture
def race(benchmark: Any, request: pytest.FixtureRequest) -> Iterator[Race]:
    yield Race(benchmark)
    _figures[request.node.name.removeprefix("test_")] = benchmark.extra_info


@pytest.fixture(scope="session")
def release(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the release's code."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture
def both(release: Path, tmp_path: Path) -> tuple[Checkout, Checkout]:
    """Today's code, and the release's."""
    return Checkout(ROOT, tmp_path / "now"), Checkout(release, tmp_path / "then")


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: Any) -> None:
    terminalreporter.section(f"Ratios, on one thread of: {provenance()['cpu']}")
    for name, figures in _figures.items():
        terminalreporter.line(name)
        for what, own in figures.items():
            value = f"{own['value']:,.0f}" if own["value"] >= 100 else f"{own['value']:.3g}"
            verdict = (
                own["target"] and f"  ({'MISSED' if own['missed'] else 'met'}: {own['target']})"
            )
            terminalreporter.line(f"{value:>14} {what}{verdict}", red=own["missed"])
