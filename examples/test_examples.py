"""The contract tests for these plug-ins: `MWPBENCH_PLUGINS=examples pytest examples`."""

from mwpbaselines.testing import BackboneContract, MethodContract
from mwpbench.testing import SolverContract


class TestConvolutional(BackboneContract):
    overrides = {"backbone": "convolutional"}


class TestShortFirst(MethodContract):
    overrides = {"method": "short-first"}


class TestCommonest(SolverContract):
    overrides = {"method": "commonest"}
