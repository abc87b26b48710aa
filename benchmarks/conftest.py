"""The `race` fixture, and a summary of its figures."""

from collections.abc import Iterator
from typing import Any

import pytest
from measuring import Race

from mwpbench.store.provenance import provenance

_figures: dict[str, dict[str, Any]] = {}


@pytest.fixture
def race(benchmark: Any, request: pytest.FixtureRequest) -> Iterator[Race]:
    yield Race(benchmark)
    _figures[request.node.name.removeprefix("test_")] = benchmark.extra_info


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
