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
from mwpbench import Question, RunContext, WorkedExample


class Leap(Ori):
    """Trains on gold equations, together with a learned graph of words and operators."""

    def __init__(self, examples: Sequence[WorkedExample], context: RunContext) -> None:
        super().__init__(examples, context)
        self._examples = examples
        self._density = Density()
        self._last_density: dict[str, float] = {}

    def for_teacher(self) -> Ori:
        return Ori(self._examples, self.context)

    @classmethod
    def enhance(cls, model: Backbone, vocabulary: Vocabulary, context: RunContext) -> None:
        settings, reasoning = context.settings, context.settings["method.reasoning"]
        graph = LearnedGraph(
            settings["model.embedding"],
            settings["model.hidden"],
            words=reasoning or settings["method.semantics"],
            operator_width=model.heads[0].operator_table.shape[1] if reasoning else 0,
            threshold=settings["method.test_edges"] == "threshold",
        )
        model.enhancer = KnowledgeEnhancer(graph, model, settings)

    def attach(self, model: Backbone, vocabulary: Vocabulary) -> None:
        context, settings = self.context, self.context.settings
        alpha, graph = settings["method.alpha"], model.get_submodule("enhancer.graph")
        assert isinstance(graph, LearnedGraph)
        only_base = settings["method.prior_words"] == "base"
        needs = f"method.alpha={alpha}" if alpha else "method.prior_words=base" * only_base
        base = base_pairs(context, vocabulary, needed_by=needs or None)
        pairs = base_edges(context, vocabulary) if settings["method.directed"] else base
        covered = base.words if only_base else np.arange(PAD + 1, len(vocabulary))
        probabilities = settings["method.prior"], settings["method.known_prior"]
        self.graph = graph
        self.prior = Prior(pairs.sample(alpha, context.seed), *probabilities, covered)
        self._recorder = Recorder(context, model, graph, vocabulary, base, self.prior)

    def temperature(self, progress: float) -> float:
        """Return the temperature for sampling edges, which falls linearly, once per epoch."""
        settings = self.context.settings
        first, last = settings["method.first_temperature"], settings["method.last_temperature"]
        return self._by_epoch(first, last, progress)

    def _by_epoch(self, first: float, last: float, progress: float) -> float:
        """Interpolate between a value in the first epoch and one in the last."""
        epochs = self.context.settings["train.epochs"]
        return first + (last - first) * int(progress * epochs) / max(1, epochs - 1)

    def loss(self, model: Backbone, batch: Batch, progress: float) -> Tensor:
        self.graph.temperature = self.temperature(progress)
        memory = model(batch)
        self._density.add(batch, {kind: memory.extras[kind] > 0.5 for kind in self.graph.kinds})
        settings, tables = (
            self.context.settings,
            (model.embedding.weight, model.heads[0].operator_table),
        )
        operator_weight = self._by_epoch(1, 1 - settings["method.operator_weight_fall"], progress)
        divergence = self.prior.divergence(self.graph, *tables, operator_weight)
        return (
            model.loss(memory, self.targets(batch)) + settings["method.prior_weight"] * divergence
        )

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
