"""A learned graph as CSV."""

from collections.abc import Iterable, Iterator

import numpy as np

from mwpbaselines.report.knowledge.stored import Graph
from mwpbench.sections import csv_text

_PAIR_COLUMNS = ["source", "target", "probability", "in_base", "known"]
_OPERATOR_NAMES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "power"}


def graph_files(graph: Graph, neighbours: int) -> dict[str, str]:
    """Make CSV files of each word's most probable `neighbours`, and of its edges to operators."""
    files = {"word-pairs.csv": _csv(_PAIR_COLUMNS, _word_pairs(graph, neighbours))}
    if graph.operators:
        names = [_OPERATOR_NAMES.get(sign, sign) for sign in graph.operators]
        by_word = zip(graph.words, graph.operator_edges.tolist(), strict=True)
        rows = ([word, *(f"{p:.4f}" for p in edges)] for word, edges in by_word)
        files["word-operators.csv"] = _csv(["word", *names], rows)
    return files


def _word_pairs(graph: Graph, neighbours: int) -> Iterator[list[object]]:
    for row, (word, edges) in enumerate(zip(graph.words, graph.word_edges, strict=True)):
        order = np.argsort(-edges.astype(np.float32), kind="stable")
        for column in order[order != row][:neighbours].tolist():
            pair = word, graph.words[column]
            flags = int(pair in graph.base), int(pair in graph.known)
            yield [*pair, f"{edges[column]:.4f}", *flags]


def _csv(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    written = csv_text([header, *rows])
    return written if written.isascii() else f"\ufeff{written}"  # or Excel garbles Chinese
