"""What REINFORCE and MAPO share: sampled trees, their rewards, and a weighted log-likelihood."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored
from mwpbaselines.inputs import Array, Targets, on_device
from mwpbaselines.methods.online import Online
from mwpbaselines.search.space import unpadded


class PolicyGradient(Online):
    samples = True

    def sample(self, model: Backbone, memory: Memory, ids: Array) -> tuple[Explored, Array]:
        """A tree of each size, as far as the budget goes, and whether each gives its answer."""
        drawn, kept = self.explore(model, memory, ids), slice(self.ledger.allowance)
        drawn = Explored(drawn.rows[kept], drawn.trees[kept], drawn.logp[kept])
        rewarded = self.space.hits(drawn.trees, ids[drawn.rows])
        for at in np.flatnonzero(rewarded).tolist():
            self.ledger.record(ids[drawn.rows[at]], unpadded(drawn.trees[at]), after=at + 1)
        self.ledger.attempts += len(rewarded)
        return drawn, rewarded

    def weighted_loss(
        self,
        model: Backbone,
        memory: Memory,
        targets: Targets,
        allowed: Array,
        weigh: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """-Σ w log π(y) for each problem. `weigh` gives w, a constant, from log π.

        `allowed` [R, T, V] is what exploring could have written. The other heads learn from the
        trees with a positive weight.
        """
        first = model.force(memory, targets, model.heads[0])
        masked = self.settings["method.likelihood"] == "masked"
        policy = first.within(on_device(allowed, model.device)) if masked else first
        logp = policy.chosen.sum(1)
        weights = weigh(logp.detach())
        others = model.companion_losses(memory, targets, first)
        return (weights.clamp(min=0) * others - weights * logp).sum() / len(memory.states)
