"""MAPO (Liang et al., 2018), memory-augmented policy optimisation."""

from collections.abc import Callable, Iterator

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Memory
from mwpbaselines.backbones.exploring import Explored, within_sizes
from mwpbaselines.inputs import Array, Examples, ProblemTable, Targets, on_device
from mwpbaselines.methods.online import SetSizes
from mwpbaselines.search.space import padded, unpadded
from mwpbaselines.settings.answers import MapoSettings
from mwpbench import RunContext


class Mapo(SetSizes):
    """REINFORCE with a buffer of each problem's rewarded trees, which it keeps training on."""

    samples = True

    def __init__(self, examples: Examples, context: RunContext) -> None:
        super().__init__(examples, context)
        self.settings = MapoSettings.of(context.settings)

    def losses(
        self, model: Backbone, problems: ProblemTable, ids: Array, progress: float
    ) -> Iterator[Tensor]:
        batch = problems.batch(ids, model.device)
        memory = model(batch)
        rows, formulas = self.buffers.gather(ids)
        remembered = len(rows)
        if self.tracker.attempts_left:
            drawn, rewarded = self.sample(model, memory, ids)
            for row, tree in zip(drawn.rows[rewarded], drawn.trees[rewarded], strict=True):
                if (formula := unpadded(tree)) not in self.buffers[ids[row]]:
                    rows, formulas = np.append(rows, row), [*formulas, formula]
        if not formulas:
            return
        is_new = np.arange(len(rows)) >= remembered
        sizes = self.space.size_counts[ids]
        limit = self.settings.buffer or None

        def weigh(logp: Tensor) -> Tensor:
            """Keep the likeliest trees in each buffer that gained one, and weight all the trees."""
            scores = logp.double().cpu().numpy()
            if self.settings.likelihood == "masked":
                scores = scores - np.log(sizes[rows])  # exploring takes each size equally often
            for row in np.unique(rows[is_new]).tolist():
                at = np.flatnonzero(rows == row)
                kept = at[np.argsort(-scores[at], kind="stable")][:limit]
                self.buffers[ids[row]][:] = [formulas[index] for index in kept]
            weights = np.ones(len(scores))
            if self.settings.weighting == "clipped":
                weights = clipped_weights(scores, rows, is_new, sizes, self.settings.clip)
            return batch.put(weights).type_as(logp)

        trees = padded(formulas)
        targets = Targets.of(trees, rows, self.symbols, model.device)
        allowed = within_sizes(trees, self.symbols, self.space.values.shape[1])
        yield self.weighted_loss(model, memory, targets, allowed, weigh)

    def sample(self, model: Backbone, memory: Memory, ids: Array) -> tuple[Explored, Array]:
        """Sample trees as far as the budget allows. Return them, and which give their answer."""
        drawn = self.explore(model, memory, ids)
        kept = slice(self.tracker.attempts_left)
        drawn = Explored(drawn.rows[kept], drawn.trees[kept], drawn.logp[kept])
        return drawn, self.reward(drawn.trees, ids[drawn.rows])

    def weighted_loss(
        self,
        model: Backbone,
        memory: Memory,
        targets: Targets,
        allowed: Array,
        weigh: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """Compute -Σ w log π(y) per problem, where `weigh` gives the constants w from log π.

        `allowed` [R, T, V] is what exploring could have written. The other heads learn from the
        trees with a positive weight.
        """
        first = model.force(memory, targets, model.heads[0])
        masked = self.settings.likelihood == "masked"
        policy = first.within(on_device(allowed, model.device)) if masked else first
        logp = policy.chosen.sum(1)
        weights = weigh(logp.detach())
        others = model.companion_losses(memory, targets, first)
        return (weights.clamp(min=0) * others - weights * logp).sum() / len(memory.states)


def clipped_weights(logp: Array, rows: Array, is_new: Array, samples: Array, clip: float) -> Array:
    """Weight trees by MAPO's clipping: a buffer gets its total probability, but at least `clip`.

    Its trees share that by probability. The rest is split among the problem's `samples`, of which
    only the rewarded ones (`is_new`) are passed in.
    """
    buffered = np.full(len(samples), -np.inf)
    np.logaddexp.at(buffered, rows[~is_new], logp[~is_new])
    inside = np.where(np.isneginf(buffered), 0, np.clip(np.exp(buffered), clip, 1))[rows]
    within = np.exp(np.where(is_new, 0, logp - buffered[rows]))
    return np.where(is_new, (1 - inside) / samples[rows], inside * within)
