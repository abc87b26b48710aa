"""LBF (Hong et al., 2021), learning by fixing."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets
from mwpbaselines.methods.online import SetSizes
from mwpbaselines.search.buffers import Buffers
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.space import padded, unpadded
from mwpbaselines.settings.answers import LbfSettings
from mwpbench import RunContext


class Lbf(SetSizes):
    """Fixes the model's wrong trees, keeps the fixes in buffers, and trains on those."""

    samples = False

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self.settings = LbfSettings.of(context.settings)

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        """Fix the batch's trees, then yield a loss for every `pairs_a_step` buffered formulas."""
        if not self.settings.memory:
            self.buffers = Buffers()
        memory = model(problems.batch(ids, model.device))
        if self.tracker.attempts_left:
            self._fix(model, memory, ids)
        rows, formulas = self.buffers.gather(ids)
        size = self.settings.pairs_a_step or max(1, len(rows))
        for start in range(0, len(rows), size):
            step_rows = rows[start : start + size]
            if start:  # the weights have changed since the batch was encoded
                used, step_rows = np.unique(step_rows, return_inverse=True)
                memory = model(problems.batch(ids[used], model.device))
            trees = padded(formulas[start : start + size])
            yield model.loss(memory, Targets.of(trees, step_rows, self.symbols, model.device))

    def _fix(self, model: Backbone, memory: Memory, ids: Array) -> None:
        """Decode a tree of each size for each problem, fix the trees, and buffer the fixes."""
        space = self.space
        tracker = self.tracker
        limit = self.settings.buffer
        written = self.explore(model, memory, ids)
        order = self._order(written, ids)
        examples, trees = ids[written.rows[order]], written.trees[order]
        seed = int(self.rng.integers(2**32))
        rules = FixRules(self.symbols.first_leaf, space.tolerance, self.settings.fix_rounds)
        problems = examples, space.values, space.answers, space.roundings
        logp = written.logp[order]
        fixed_at, spent = fix_trees(trees, logp, *problems, rules, tracker.attempts_left, seed)
        trees = model.heads[0].respelled(trees)
        for at in np.flatnonzero(fixed_at):
            formula, buffer = unpadded(trees[at]), self.buffers[examples[at]]
            # A full buffer drops the fix that was found least recently.
            buffer[:] = [*(other for other in buffer if other != formula), formula][-limit:]
            tracker.record(examples[at], formula, after=fixed_at[at])
        tracker.attempts += spent

    def _order(self, written: Explored, ids: Array) -> Array:
        """Order each problem's trees by how near their size is to 2k-1, for its k numbers.

        The first fix ends a problem's turn, and a tree too small to use every number is often
        fixed by accident.
        """
        counts = self.space.last_symbols[ids[written.rows]] - self.symbols.first_slot
        beyond = np.count_nonzero(written.trees, axis=1) - (2 * counts - 1)
        return np.lexsort((beyond, abs(beyond), written.rows))
