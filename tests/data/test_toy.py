from collections import Counter

from mwpbench import Slot, load_problems
from mwpbench.data.toy import generate
from mwpbench.data.toy.world import knowledge_graph
from mwpbench.expr.options import choose_option
from mwpbench.files import digest
from mwpbench.problem import masked_text


def test_it_is_the_same_everywhere():
    """If this changes on purpose, raise the dataset's version, which changes its run ids."""
    told = [
        (p.question.text, p.answer, p.question.options)
        for p in generate("train") + generate("test")
    ]
    assert digest(told) == "d15100ffaefb"


def test_the_stored_copy_equals_the_generated_one():
    assert load_problems("toy", "train") == generate("train")


def test_gold_is_consistent():
    for problem in generate("test"):
        assert problem.equation.evaluate(problem.question.numbers) == problem.answer
        assert choose_option(problem.answer, problem.question.options, "") == problem.correct


def test_it_is_varied_and_cannot_be_learned_by_heart():
    train, test = generate("train"), generate("test")
    sizes = Counter(len(problem.equation.prefix) // 2 for problem in test)
    assert set(sizes) == {1, 2, 3} and min(sizes.values()) > 50
    used = [{s for s in p.equation.prefix if isinstance(s, Slot)} for p in test]
    assert sum(len(u) < len(p.question.numbers) for u, p in zip(used, test, strict=True)) > 100
    seen = {masked_text(problem.question) for problem in train}
    assert sum(masked_text(problem.question) in seen for problem in test) < 30


def test_the_knowledge_graph_is_about_its_words():
    words = {token for problem in generate("train") for token in problem.question.tokens}
    edges = knowledge_graph()
    assert ("pears", "fruits") in edges
    assert sum(set(edge) <= words for edge in edges) > 0.8 * len(edges)
