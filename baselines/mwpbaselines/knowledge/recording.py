"""Writing down what LeAp learned and how it used it. docs/records.md describes the files."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor

from mwpbaselines.backbones import Backbone, Decoded
from mwpbaselines.inputs import Array, Batch, ProblemTable, Vocabulary, on_device
from mwpbaselines.knowledge import precision
from mwpbaselines.knowledge.density import Density
from mwpbaselines.knowledge.enhancer import OPERATOR_EDGES
from mwpbaselines.knowledge.learned import LearnedGraph
from mwpbaselines.knowledge.pairs import Pairs, base_edges
from mwpbaselines.knowledge.prior import Prior
from mwpbaselines.settings.neural import ModelSettings, TrainSettings
from mwpbaselines.settings.supervised import LeapSettings
from mwpbench import Question, RunContext, Slot

_FORMAT = 1
_MAX_WORDS = 4096  # the work and the file grow with the square of this
_TOP = 50
_PAIRS_IN_THE_RECORD = 10


@dataclass
class Recorder:
    """Writes a LeAp run's knowledge files. Call it in evaluation mode, without gradients."""

    context: RunContext
    model: Backbone
    graph: LearnedGraph
    vocabulary: Vocabulary
    base: Pairs
    prior: Prior
    summary: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._word2vec: Tensor | None = None  # the vectors that training starts from, if not random
        if ModelSettings.of(self.context.settings).word2vec:
            self._word2vec = self.model.embedding.weight.detach().cpu().clone()

    @cached_property
    def known(self) -> Pairs:
        return self.prior.known.undirected

    def record_graph(self, problems: ProblemTable, training_density: dict[str, float]) -> None:
        """Score the learned graph among the commonest words that the prior covers, and save it."""
        assert self.graph.word_pairs
        plain = np.intersect1d(self.vocabulary.plain_ids, self.prior.covered).astype(np.int64)
        uses = np.bincount(problems.words.ravel(), minlength=len(self.vocabulary))[plain]
        ids = np.sort(plain[np.argsort(-uses, kind="stable")[:_MAX_WORDS]])
        table = self.model.embedding.weight
        vectors = table.index_select(0, on_device(ids, table.device))
        by_word = self.graph.word_pairs.table(vectors, vectors).sigmoid().cpu().numpy()
        by_operator = np.zeros((len(ids), 0))
        if network := self.graph.operator_pairs:
            operators = self.model.heads[0].operator_table
            by_operator = network.table(vectors, operators).sigmoid().cpu().numpy()
        settings = LeapSettings.of(self.context.settings)
        self.summary = {
            "format": _FORMAT,
            "alpha": settings.alpha,
            "known_pairs": len(self.known),
            "test_edges": settings.test_edges,
            "density": {"training": training_density},
            "word_pairs": list(self._top_word_pairs(ids, by_word)),
            "operator_pairs": list(self._top_operator_pairs(ids, by_operator)),
            **self._precisions(ids, by_word, problems.words),
        }
        arrays = {"word_edges": by_word, "operator_edges": by_operator}
        arrays = {name: array.astype(np.float16) for name, array in arrays.items()}
        arrays |= {"words": ids, "base": self.base.ids, "known": self.known.ids}
        names = {"vocabulary": self.vocabulary.words, "operators": self.model.symbols.operators}
        metadata = json.dumps({"format": _FORMAT, **names})
        # `save_file` would ignore the umask, and make a file that only its owner can read.
        (self.context.folder / "graph.safetensors").write_bytes(
            save(arrays, {"mwpbench": metadata})
        )

    def record_test(self, work: Iterable[tuple[Batch, Decoded]]) -> None:
        """Measure the graph's density on the test problems, trace each answer, and save both."""
        threshold, expected = Density(), Density()
        traces: dict[int, dict[str, Any]] = {}
        for batch, decoded in work:
            operators = self.model.heads[0].operator_table
            edges = self.graph.probabilities(batch, self.model.embedding.weight, operators)
            threshold.add(batch, {kind: tensor > 0.5 for kind, tensor in edges.items()})
            expected.add(batch, edges)
            traces |= self._traces(batch, decoded, edges.get(OPERATOR_EDGES))
        density = {"threshold": threshold.shares(), "expected": expected.shares()}
        self.summary["density"] |= density
        for rule, shares in density.items():
            self.context.log({"test_edges": rule, **shares, "progress": 1})
        lines = (json.dumps(traces[row], ensure_ascii=False) + "\n" for row in sorted(traces))
        folder = self.context.folder
        (folder / "traces.jsonl").write_text("".join(lines), encoding="utf-8")
        summary = json.dumps(self.summary, ensure_ascii=False, indent=1)
        (folder / "knowledge.json").write_text(summary + "\n", encoding="utf-8")
        self.context.analyses["knowledge"] = self._brief_summary()

    def _brief_summary(self) -> dict[str, Any]:
        """The summary for the run's record: with fewer pairs, and the figures that claims name."""
        brief = {key: value for key, value in self.summary.items() if key != "format"}
        for key in "word_pairs", "operator_pairs":
            brief[key] = brief[key][:_PAIRS_IN_THE_RECORD]
        if precisions := brief.get("ordered_precision_at_50"):
            learned, *rivals = precisions.values()
            brief |= {"precision": learned, "rival-precision": max(rivals)}
        return brief

    def _top_word_pairs(self, ids: Array, scores: Array) -> Iterator[dict[str, Any]]:
        for one, other in precision.best_pairs(scores, _TOP):
            yield {
                "words": [self.vocabulary.words[ids[place]] for place in (one, other)],
                "probability": round(float(scores[one, other] + scores[other, one]) / 2, 4),
                "known": bool(self.known.contains(ids[one], ids[other])),
                "in_base": bool(self.base.contains(ids[one], ids[other])),
            }

    def _top_operator_pairs(self, ids: Array, scores: Array) -> Iterator[dict[str, Any]]:
        for place in np.argsort(-scores.ravel(), kind="stable")[:_TOP]:
            word, operator = divmod(place, scores.shape[1])
            yield {
                "word": self.vocabulary.words[ids[word]],
                "operator": self.model.symbols.operators[operator],
                "probability": round(float(scores[word, operator]), 4),
            }

    def _precisions(self, ids: Array, scores: Array, texts: Array) -> dict[str, Any]:
        """Compute both kinds of Precision@50 for LeAp and its baselines, if a pair is held out."""
        covered = np.isin(ids, self.base.words)
        words = int(covered.sum())
        places = np.full(len(self.vocabulary), -1)
        places[ids[covered]] = np.arange(words)
        base, known = self.base.renumbered(places), self.known.renumbered(places)
        if len(base) == len(known):
            return {"precision_at_50": {}}
        counts = precision.word_counts(places[texts], words)
        rankings = {
            "LeAp": scores[covered][:, covered],
            "Co-occur": precision.co_occurrence(counts),
            "TF-IDF": precision.tf_idf(counts),
        }
        if len(known):
            sizes = ModelSettings.of(self.context.settings)
            training = TrainSettings.of(self.context.settings)
            rankings["LP"] = precision.link_prediction(
                self._first_vectors(ids[covered]),
                self.prior.known.renumbered(places),
                hidden=sizes.hidden,
                steps=training.epochs * -(-len(texts) // training.batch_size),
            )
        edges = base_edges(self.context, self.vocabulary)
        given = replace(edges, ids=edges.ids[self.prior.known.contains(*edges.ids.T)])
        directed = edges.renumbered(places), given.renumbered(places)
        kinds = {
            "precision_at_50": (precision.precision, (base, known)),
            "ordered_precision_at_50": (precision.ordered_precision, directed),
        }
        return {
            key: {name: measure(table, *sets) for name, table in rankings.items()}
            | {"Chance": precision.chance(words, *sets)}
            for key, (measure, sets) in kinds.items()
        }

    def _first_vectors(self, ids: Array) -> Tensor:
        """The word vectors that link prediction starts from. They know as much as LeAp's did."""
        if self._word2vec is None:
            return torch.randn(len(ids), self.model.embedding.weight.shape[1])
        return self._word2vec[ids]

    def _traces(
        self, batch: Batch, decoded: Decoded, edges: Tensor | None
    ) -> dict[int, dict[str, Any]]:
        """Trace each answer of a batch: its symbols, their attention, and the operator edges."""
        symbols, head, memory = self.model.symbols, self.model.heads[0], self.model(batch)
        trees = [symbols.decode(row) for row in decoded.symbols.tolist()]
        lengths = np.array([len(tree.prefix) if tree else 0 for tree in trees])
        hook = self.model.operator_hook(memory, head)
        attention = head.attention_along(memory, decoded.symbols, lengths, hook)
        traces = {}
        for row, index in enumerate(batch.ids.tolist()):
            question, tree = batch.questions[index], trees[row]
            tokens = question.tokens
            traces[index] = {
                "id": question.id,
                "tokens": tokens,
                "operators": () if edges is None else symbols.operators,
                "operator_edges": [] if edges is None else _rounded(edges[row, :, : len(tokens)]),
                "symbols": [_symbol_text(symbol, question) for symbol in tree.prefix]
                if tree
                else [],
                "attention": _rounded(attention[row, : lengths[row], : len(tokens)]),
            }
        return traces


def _symbol_text(symbol: Slot | str | float, question: Question) -> str:
    if isinstance(symbol, Slot):
        return question.tokens[question.positions[symbol.index]]
    return symbol if isinstance(symbol, str) else f"{symbol:g}"


def _rounded(tensor: Tensor) -> list[list[float]]:
    return torch.round(tensor.double(), decimals=3).tolist()
