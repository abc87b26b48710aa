"""Training steps of a real cell on real batches, as a run would take them."""

import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from counting import Counter

from mwpbaselines.backbones.assembly import named_backbone
from mwpbaselines.inputs import Array
from mwpbaselines.runtime import keep_freed_memory
from mwpbaselines.settings.neural import TrainSettings
from mwpbaselines.solver import NeuralSolver
from mwpbaselines.training.loop import draw_batches, new_optimizer, train_batch
from mwpbench import Problem, RunContext, WorkedExample
from mwpbench.data.splits import published_split
from mwpbench.tasks.context import new_context
from mwpbench.tasks.plan import plan


def set_up(overrides: dict[str, Any], split: str = "train") -> tuple[RunContext, list[Problem]]:
    """Return a run's context and problems, after setting one CPU thread and seed 0."""
    (spec,) = plan(None, {"fold": 0, **overrides})
    device = overrides.get("device", "cpu")
    context = new_context(spec, Path(tempfile.gettempdir()), device)  # it writes nothing
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    keep_freed_memory()
    return context, published_split(spec.corpus, split, spec.fold)


class Training:
    """A model and optimiser to take steps with. Every supervised method draws the same batches."""

    def __init__(self, overrides: dict[str, Any], split: str = "train") -> None:
        context, problems = set_up(overrides, split)
        self.problems = problems
        self.solver = solver = NeuralSolver(context)
        self.table = solver.build(
            [WorkedExample(p.question, p.answer, p.equation) for p in problems]
        )
        self.model, self.method = solver.model, solver.method
        if kind := self.model.teacher_kind:
            sizes = named_backbone(context)[1]
            teacher = kind(len(solver.vocabulary), self.model.symbols, sizes)
            self.model.learn_from(teacher.to(self.model.device))
        self._symbols = np.array([len(p.equation.prefix) if p.equation else 0 for p in problems])
        self._settings = TrainSettings.of(context.settings)
        self.epochs = self._settings.epochs
        self.optimizer = new_optimizer(self.model, self._settings)
        self._endless = cycle(self.batches(0))

    def batches(self, epoch: int) -> list[Array]:
        rng = np.random.default_rng([0, epoch])
        return draw_batches(self.method.usable, self.table.lengths, self._settings, rng)

    def heaviest_batches(self, count: int) -> list[Array]:
        """Pick the batches that need most memory: by tree nodes times padded tokens."""
        every = [ids for epoch in range(self.epochs) for ids in self.batches(epoch)]
        every.sort(key=lambda ids: self._symbols[ids].sum() * self.table.lengths[ids].max())
        return every[-count:]

    def step(self, ids: Array) -> int:
        train_batch(self.model, self.optimizer, self.method, self.table, ids, 0.5, self._settings)
        return len(ids)

    def steps(self, count: int = 1) -> int:
        """Train on the next batches, and return the number of problems in them."""
        return sum(self.step(next(self._endless)) for _ in range(count))

    def flop_a_problem(self, ids: Array) -> float:
        """Count the FLOP of a step's matrix products, a problem at a time to leave padding out.

        The few products inside the compiled loops do not count either.
        """
        with torch.backends.mkldnn.flags(enabled=False), Counter() as counted:
            for alone in ids[:, None]:
                for loss in self.method.losses(self.model, self.table, alone, 0.5):
                    self.optimizer.zero_grad()
                    loss.backward()
        return counted.flop / len(ids)
