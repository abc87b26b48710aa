import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mwpbench.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Kernels are compiled once for all the workers, and for the jobs that they start.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "numba"))

MIRROR = os.environ.get("MWPBENCH_MIRROR")
PLUGINS = Path(__file__).parent / "plugins"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "mirror" in item.fixturenames:
            item.add_marker("real_data")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Tests have a cache of their own and an empty mirror, so that none reaches the internet.

    Nor does any reach a cluster that the machine may belong to.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MWPBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MWPBENCH_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        patch.setenv("MWPBENCH_CLUSTER", "local")
        for name in "MWPBENCH_PLUGINS", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE":
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def mirror(monkeypatch, request):
    assert request.node.get_closest_marker("real_data"), "without that mark, CI would skip it"
    if not MIRROR:
        pytest.skip("needs the real data: set MWPBENCH_MIRROR")
    monkeypatch.setenv("MWPBENCH_MIRROR", MIRROR)
    return MIRROR


@pytest.fixture
def plugins(monkeypatch):
    """Quick solvers that need no torch."""
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(PLUGINS))


@pytest.fixture
def cli(capfd):
    def call(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return call


@pytest.fixture
def all_at_hand(monkeypatch):
    """Have a dry run take every input to be there."""
    monkeypatch.setattr("mwpbench.api.estimate.locate_inputs", lambda tasks: {})
