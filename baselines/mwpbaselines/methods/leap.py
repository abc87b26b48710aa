"""LeAp (Liu et al., 2023), which learns knowledge while it learns to solve."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from mwpbaselines.backbones import Backbone, Decoded
from mwpbaselines.inputs import PAD, Batch, ProblemTable, Vocabulary
from mwpbaselines.knowledge.density import Density
from mwpbaselines.knowledge.enhancer import KnowledgeEnhancer
from mwpbaselines.knowledge.learned import LearnedGraph
from mwpbaselines.knowledge.pairs import base_edges, base_pairs
from mwpbaselines.knowledge.prior import Prior
from mwpbaselines.knowledge.recording import Recorder
from mwpbaselines.methods.ori import Ori
from mwpbaselines.settings.neural import ModelSettings, TrainSettings
from mwpbaselines.settings.supervised import LeapSettings
from mwpbench import Question, RunContext, WorkedExample


class Leap(Ori):
    """Trains on gold equations, together with a learned graph of words and operators."""

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        super().__init__(examples, context)
        self.settings = LeapSettings.of(context.settings)
        self._density = Density()
        self._last_density: dict[str, float] = {}

    def for_teacher(self) -> Ori:
        return Ori(self.examples, self.context)

    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        settings = LeapSettings.of(context.settings)
        sizes = ModelSettings.of(context.settings)
        graph = LearnedGraph(
            sizes.embedding,
            sizes.hidden,
            words=settings.reasoning or settings.semantics,
            operator_width=model.heads[0].operator_table.shape[1] if settings.reasoning else 0,
            threshold=settings.test_edges == "threshold",
        )
        model.enhancer = KnowledgeEnhancer(
            graph, model, sizes.hidden, settings, normalise=settings.normalise
        )

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        context = self.context
        settings = self.settings
        graph = model.get_submodule("enhancer.graph")
        assert isinstance(graph, LearnedGraph)
        self.graph = graph
        base = base_pairs(context, vocabulary, needed_by=self._what_needs_a_base())
        pairs = base_edges(context, vocabulary) if settings.directed else base
        known = pairs.sample(settings.alpha, context.seed)
        covered = (
            base.words if settings.prior_words == "base" else np.arange(PAD + 1, len(vocabulary))
        )
        self.prior = Prior(known, settings.prior, settings.known_prior, covered)
        self._recorder = Recorder(context, model, graph, vocabulary, base, self.prior)

    def _what_needs_a_base(self) -> str | None:
        """The setting for which a knowledge base is needed; None if it can do without."""
        if self.settings.alpha:
            return f"method.alpha={self.settings.alpha}"
        return "method.prior_words=base" if self.settings.prior_words == "base" else None

    def temperature(self, progress: float) -> float:
        """Return the temperature for sampling edges, which falls linearly, once per epoch."""
        settings = self.settings
        return self._by_epoch(settings.first_temperature, settings.last_temperature, progress)

    def _by_epoch(self, first: float, last: float, progress: float) -> float:
        """Interpolate between a value in the first epoch and one in the last."""
        epochs = TrainSettings.of(self.context.settings).epochs
        return first + (last - first) * int(progress * epochs) / max(1, epochs - 1)

    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        self.graph.temperature = self.temperature(progress)
        memory = model(batch)
        self._density.add(batch, {kind: memory.extras[kind] > 0.5 for kind in self.graph.kinds})
        tables = model.embedding.weight, model.heads[0].operator_table
        operator_weight = self._by_epoch(1, 1 - self.settings.operator_weight_fall, progress)
        divergence = self.prior.divergence(self.graph, *tables, operator_weight)
        return model.loss(memory, self.targets(batch)) + self.settings.prior_weight * divergence

    def after_epoch(self) -> dict[str, float]:
        self._last_density, self._density = self._density.shares(), Density()
        return {"temperature": self.graph.temperature, **self._last_density}

    def state(self) -> dict[str, Any]:
        return self._density.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._density.restore(state)

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        if self.graph.kinds:  # with both modules off there is no graph
            self._recorder.record_graph(problems, self._last_density)

    def after_test(
        self, model: Backbone, questions: Sequence[Question], work: Iterable[tuple[Batch, Decoded]]
    ) -> None:
        if self.graph.kinds:
            self._recorder.record_test(work)
