"""LBF (Hong et al., 2021): fix the model's wrong trees, remember the fixes, and train on them."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets
from mwpbaselines.methods.online import Online
from mwpbaselines.search.buffers import Buffers
from mwpbaselines.search.fixing import FixRules, fix_trees
from mwpbaselines.search.space import padded, unpadded
from mwpbench import RunContext


class Lbf(Online):
    samples = False

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self._rules = FixRules(
            self.symbols.first_leaf, self.space.tolerance, self.settings["method.fix_rounds"]
        )

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        if not self.settings["method.memory"]:
            self.buffers = Buffers()
        memory = model(problems.batch(ids, model.device))
        if self.ledger.allowance:
            self._fix(model, memory, ids)
        rows, formulas = self.buffers.gather(ids)
        size = self.settings["method.pairs_a_step"] or max(1, len(rows))
        for start in range(0, len(rows), size):
            own = rows[start : start + size]
            if start:  # the weights have changed since the batch was encoded
                used, own = np.unique(own, return_inverse=True)
                memory = model(problems.batch(ids[used], model.device))
            trees = padded(formulas[start : start + size])
            yield model.loss(memory, Targets.of(trees, own, self.symbols, model.device))

    def _fix(self, model: Backbone, memory: Memory, ids: Array) -> None:
        space, ledger, limit = self.space, self.ledger, self.settings["method.buffer"]
        written = self.explore(model, memory, ids)
        order = self._order(written, ids)
        examples, trees = ids[written.rows[order]], written.trees[order]
        seed = int(self.dice.integers(2**32))
        fixed_at, spent = fix_trees(
            trees,
            written.logp[order],
            examples,
            space.values,
            space.answers,
            self._rules,
            ledger.allowance,
            seed,
        )
        for at in np.flatnonzero(fixed_at):
            formula, held = unpadded(trees[at]), self.buffers[examples[at]]
            # A full buffer loses the fix that it has not met for longest.
            held[:] = [*(other for other in held if other != formula), formula][-limit:]
            ledger.record(examples[at], formula, after=fixed_at[at])
        ledger.attempts += spent

    def _order(self, written: Explored, ids: Array) -> Array:
        """Each problem's sizes from the nearest to 2k-1, which has room for each number once.

        The first fix ends a problem's turn, and too small a tree is often fixed by accident.
        """
        counts = self.space.last_symbols[ids[written.rows]] - self.symbols.first_slot
        beyond = np.count_nonzero(written.trees, axis=1) - (2 * counts - 1)
        return np.lexsort((beyond, abs(beyond), written.rows))
