"""Training steps of a real cell on real batches, as a run would take them."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mwpbaselines.batch import Array
from mwpbaselines.runtime import keep_freed_memory
from mwpbaselines.settings import TrainSettings, section
from mwpbaselines.solver import NeuralSolver
from mwpbaselines.training import draw_batches, new_optimizer, take_step
from mwpbench import Problem, RunContext, WorkedExample
from mwpbench.data.splits import published_split
from mwpbench.runs.execute import new_context
from mwpbench.sweep.plan import plan


def set_up(overrides: dict[str, Any], split: str = "train") -> tuple[RunContext, list[Problem]]:
    """A run's context and problems, on one CPU thread and with seed 0."""
    (spec,) = plan(None, {"fold": 0, **overrides})
    context = new_context(spec, Path(tempfile.gettempdir()), "cpu", print, len)  # it writes nothing
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    keep_freed_memory()
    return context, published_split(spec.corpus, split, spec.fold)


class Training:
    """Every supervised method draws the same batches."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        context, problems = set_up(overrides)
        self._solver = NeuralSolver(context)
        self._table = self._solver.build(
            [WorkedExample(p.question, p.answer, p.equation) for p in problems]
        )
        self._symbols = np.array([len(p.equation.prefix) if p.equation else 0 for p in problems])
        self._settings = TrainSettings(**section(context.settings, "train"))
        self._optimizer = new_optimizer(self._solver.model, self._settings)

    def batches(self, epoch: int) -> list[Array]:
        shuffler, usable = np.random.default_rng([0, epoch]), self._solver.method.usable
        return draw_batches(usable, self._table.lengths, self._settings, shuffler)

    def heaviest_batches(self, count: int) -> list[Array]:
        """Of the whole run, by tree nodes times padded tokens, which is what memory grows with."""
        every = [ids for epoch in range(self._settings.epochs) for ids in self.batches(epoch)]
        every.sort(key=lambda ids: self._symbols[ids].sum() * self._table.lengths[ids].max())
        return every[-count:]

    def step(self, ids: Array) -> None:
        model = self._solver.model
        for loss in self._solver.method.losses(model, self._table, ids, 0.5):
            take_step(model, self._optimizer, loss, self._settings.clip_norm)
