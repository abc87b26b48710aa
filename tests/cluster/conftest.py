import os
import shutil

import pytest
from real_slurm import Cluster, Sweep


@pytest.fixture(scope="session")
def clusters():
    """Starts each kind of test cluster once. No test uses a cluster that it did not start."""
    if not shutil.which("slurmctld", path="/usr/sbin"):
        pytest.skip("needs SLURM: .ci/check-slurm installs it")
    if os.geteuid() or not os.environ.get("MWPBENCH_TEST_SLURM"):
        pytest.skip("SLURM's tests need root and some minutes: run .ci/check-slurm")
    started = {}

    def cluster(accounting):
        if accounting not in started:
            started[accounting] = Cluster(accounting)
        return started[accounting]

    yield cluster
    for own in started.values():
        own.stop()


@pytest.fixture
def accounting():
    return True


@pytest.fixture
def slurm(clusters, accounting, monkeypatch):
    cluster = clusters(accounting)
    monkeypatch.setenv("PATH", f"{cluster.folder / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_CONF", str(cluster.folder / "slurm.conf"))
    monkeypatch.delenv("MWPBENCH_CLUSTER")
    yield cluster
    cluster.clear()


@pytest.fixture
def sweep(slurm, plugins, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTS", str(tmp_path))
    return Sweep(tmp_path / "out", tmp_path)
