"""What a run that learns a graph of words stores about it: a summary, traces and the graph."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mwpbench import MwpbenchError

ANALYSIS = "knowledge"  # its name in a run's record


class WordPair(msgspec.Struct, frozen=True, kw_only=True):
    words: list[str]
    probability: float
    known: bool  # whether the prior was given this pair
    in_base: bool  # whether the knowledge base has it


class OperatorPair(msgspec.Struct, frozen=True, kw_only=True):
    word: str
    operator: str
    probability: float


class Densities(msgspec.Struct, frozen=True, kw_only=True):
    """The share of a problem's possible edges that are present, by kind of edge."""

    training: dict[str, float]  # in the last epoch
    threshold: dict[str, float]  # at test, counting those above 0.5
    expected: dict[str, float]  # at test, counting each by its probability


class GraphSummary(msgspec.Struct, frozen=True, kw_only=True):
    """`knowledge.json`. The run's record has it too, with only the first few pairs."""

    alpha: float  # the share of the knowledge base that the prior was given
    known_pairs: int  # how many pairs that is
    test_edges: str  # the rule used at test: `threshold` or `expected`
    density: Densities
    word_pairs: list[WordPair]  # the most probable ones, as are `operator_pairs`
    operator_pairs: list[OperatorPair]
    precision_at_50: dict[str, float]  # by ranking: first the learned graph, then its baselines
    ordered_precision_at_50: dict[str, float] = msgspec.field(
        default_factory=dict
    )  # over ordered pairs


class _GraphNames(msgspec.Struct, frozen=True, kw_only=True):
    """The metadata of `graph.safetensors`, whose `words`, `base` and `known` are vocabulary ids."""

    vocabulary: list[str]
    operators: list[str]


@dataclass(frozen=True)
class Trace:
    """How one problem was answered. n is its tokens, C the operators and T the symbols written."""

    tokens: list[str]
    operators: list[str]
    symbols: list[str]
    operator_edges: NDArray[np.float64]  # [C, n]
    attention: NDArray[np.float64]  # [T, n]


@dataclass(frozen=True)
class Graph:
    """Edge probabilities among W words. Its sets hold each pair both ways round."""

    words: list[str]
    operators: list[str]
    word_edges: NDArray[np.float16]  # [W, W]
    operator_edges: NDArray[np.float16]  # [W, C]
    base: set[tuple[str, str]]  # the knowledge base's pairs
    known: set[tuple[str, str]]  # those of them that the prior was given


def damaged(path: Path, cause: str) -> MwpbenchError:
    return MwpbenchError(f"{path} is damaged: {cause}. Restore it, or do its run again.")


def summary_of(analysis: dict[str, Any]) -> GraphSummary:
    return msgspec.convert(analysis, GraphSummary)


def read_summary(folder: Path) -> GraphSummary:
    """Read a run's summary with all its pairs."""
    path = folder / "knowledge.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=GraphSummary)
    except msgspec.DecodeError as error:
        raise damaged(path, str(error)) from None


def read_traces(folder: Path) -> dict[str, Trace]:
    """Read the traces by problem id. There may be none: a shared run should omit the texts."""
    path = folder / "traces.jsonl"
    traces = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else (), start=1):
        try:
            row = json.loads(line)
            tokens, operators, symbols = (
                list(map(str, row[key])) for key in ("tokens", "operators", "symbols")
            )
            edges = np.array(row["operator_edges"], float).reshape(len(operators), len(tokens))
            attention = np.array(row["attention"], float).reshape(len(symbols), len(tokens))
            traces[row["id"]] = Trace(tokens, operators, symbols, edges, attention)
        except (KeyError, RecursionError, TypeError, ValueError):
            raise damaged(path, f"line {number} is not a trace") from None
    return traces


def read_graph(folder: Path) -> Graph | None:
    from safetensors import SafetensorError

    path = folder / "graph.safetensors"
    try:
        return _graph(path) if path.exists() else None
    except (IndexError, KeyError, SafetensorError, TypeError, ValueError, msgspec.DecodeError):
        raise damaged(path, "it is not a learned graph") from None


def _graph(path: Path) -> Graph:
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        names = msgspec.json.decode(file.metadata()["mwpbench"], type=_GraphNames)
        vocabulary = np.array(names.vocabulary, dtype=object)
        words, base, known = (
            vocabulary[file.get_tensor(name)].tolist() for name in ("words", "base", "known")
        )
        word_edges = file.get_tensor("word_edges").reshape(len(words), len(words))
        operator_edges = file.get_tensor("operator_edges")
    operators = names.operators if operator_edges.size else []
    return Graph(
        words,
        operators,
        word_edges,
        operator_edges.reshape(len(words), len(operators)),
        *({edge for a, b in pairs for edge in ((a, b), (b, a))} for pairs in (base, known)),
    )
