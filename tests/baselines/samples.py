"""A few problems, parses and settings for the tests of the models."""

from dataclasses import replace
from itertools import pairwise, product

from mwpbench import KnowledgeBase, Parse, WorkedExample
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy import world
from mwpbench.expr.binding import bind
from mwpbench.expr.parse import parse

# Trees of every shape, constants, repeated numbers, several clauses, and a text with no number.
WORKED = [
    ("Ann has 3 bags. Each has 4 figs.", "3 * 4"),
    ("Take 5 from 9, add 5. Then share among 2 and 7 friends. How many?", "(9 - 5 + 5) / (2 + 7)"),
    ("Just 8", "8"),
    ("A 20% cut from 80, and then 6 off, for each of 6 coats on sale.", "6 * (80 * (1 - 20%) - 6)"),
    ("No numbers", "1 + 3.14"),
    ("Of 2, 3, 4, 5 and 6, nest them all.", "2 - (3 - (4 - (5 - 6) * 1) ^ 2)"),
]
RELATED = "add take,bags figs,coats sale,cut off,each many,from take,friends share,numbers zebra"
KNOWLEDGE = KnowledgeBase("ours", tuple(tuple(pair.split()) for pair in RELATED.split(",")))
# A small model without randomness, so that its loss can be compared with the reference's.
TINY = {
    "model.embedding": 8,
    "model.hidden": 24,
    "model.layers": 2,
    "model.min_word_count": 1,
    "model.min_constant_count": 1,
    "model.typed_numbers": True,
    "backbone.teacher_forcing": 1.0,
    "backbone.mask_rate": 0.0,
    "model.word2vec": False,
    "method.alpha": 0.5,
    "method.test_edges": "expected",
}
DROPOUTS = "model.dropout", "method.dropout", "backbone.graph_dropout"


def with_parse(question):
    """Add an arbitrary parse: a clause's k-th token from the end hangs from the k // 3-th."""
    flat, tags = Parse.flat(question.tokens), ["NOUN", "DET", "VERB", "ADJ", "X"]
    spans = pairwise((*flat.clauses, len(question.tokens)))
    heads = [end - 1 - (end - 1 - at) // 3 for start, end in spans for at in range(start, end)]
    tagged = ["NUM" if at in question.positions else tags[at % 5] for at in range(len(heads))]
    return replace(question, parse=Parse(flat.clauses, tuple(heads), tuple(tagged)))


def worked_examples(parsed):
    questions = [read_question(text, text, RAW) for text, _ in WORKED]
    return [
        WorkedExample(with_parse(q) if parsed else q, None, bind(parse(equation), q.numerals))
        for q, (_, equation) in zip(questions, WORKED, strict=True)
    ]


def _twenty():
    """Yield twenty problems whose equation can be told only from the verb and the noun."""
    shapes = ["N0 ? N1", "N2 ? N0", "(N0 + N1) ? N2", "N1 ? (N2 - 1)", "(N0 - N2) ? (N1 * N2)"]
    cases = product(zip(world.GAINS, shapes, strict=False), zip(world.KINDS, "+-*/", strict=True))
    for (verb, shape), (kind, operator) in cases:
        text = f"Bo {verb} 7 {world.KINDS[kind][0]}. Then 5 or 3 {kind}?"
        question = with_parse(read_question(text, text, RAW))
        yield WorkedExample(question, None, parse(shape.replace("?", operator)))


TWENTY = list(_twenty())
TOY_GRAPH = KnowledgeBase("toy", tuple(world.knowledge_graph()))
