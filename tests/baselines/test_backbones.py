"""What is particular to one backbone. test_contract.py has what all of them share."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import TINY, worked_examples
from torch.testing import assert_close

from mwpbaselines.backbones.graph2tree import attribute_words
from mwpbaselines.backbones.gts import GTS
from mwpbaselines.backbones.heads.postfix import PostfixHead
from mwpbaselines.inputs import Symbols, TargetTable
from mwpbaselines.inputs.word2vec import word2vec
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import MwpbenchError, Parse
from mwpbench.data.text import RAW, read_question

SYMBOLS = Symbols(tuple("+-*/"), (1.0,), slots=3)
POSTFIX = PostfixHead(SYMBOLS, ModelSettings(2, 1.0, 2, 1, 0.0, 1, 1, False), 1.0)
# Each tree as a pair: its symbols in pre-order and in post-order.
TREES = st.recursive(
    st.integers(5, 8).map(lambda leaf: ([leaf], [leaf])),
    lambda trees: st.builds(
        lambda op, left, right: ([op, *left[0], *right[0]], [*left[1], *right[1], op]),
        st.integers(1, 4),
        trees,
        trees,
    ),
    max_leaves=10,
)


@given(st.lists(TREES, min_size=1, max_size=4))
def test_trees_go_to_postfix_and_back(trees):
    rows = np.arange(len(trees))
    table = TargetTable([[[symbol] for symbol in prefix] for prefix, _ in trees], SYMBOLS)
    targets = table.targets(rows, rows, "cpu")
    written = POSTFIX.serialise(targets).symbols
    assert [row[row > 0].tolist() for row in written] == [postfix for _, postfix in trees]
    assert torch.equal(POSTFIX.in_pre_order(written), targets.symbols)


def test_postfix_that_spells_no_tree_is_no_answer():
    written = torch.tensor([[5, 1, 6], [5, 6, 0], [1, 5, 6], [0, 0, 0]])  # the third is prefix
    assert not POSTFIX.in_pre_order(written).any()


@pytest.mark.parametrize("backbone", ["seq2seq", "multi-ed"])
def test_a_sequence_head_can_train_on_its_own_output(build, backbone):
    case = build(backbone, settings={"backbone.teacher_forcing": 0.0})
    model, (batch, targets) = case.model, case.take([0, 2, 4])

    def losses():
        return [model.train(mode).loss(model(batch), targets) for mode in (True, False)]

    free, forced = losses()
    assert free.isfinite() and not torch.allclose(free, forced)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(50):
        optimizer.zero_grad()
        model.loss(model(batch), targets).backward()
        optimizer.step()
    assert_close(*losses())  # once it makes no mistake, its own output is the gold one


def test_attribute_words_with_and_without_a_parse():
    question = read_question("q", "Old Ann sold the 3 red figs . How many are left ?", RAW)
    heads = 1, 2, 2, 6, 6, 6, 2, 2, 9, 10, 10, 10, 10
    tags = "ADJ PROPN VERB DET NUM ADJ NOUN PUNCT ADV ADJ AUX VERB PUNCT"
    parsed = replace(question, parse=Parse((0, 8), heads, tuple(tags.split())))
    found = (
        " ".join(q.tokens[at] for at in sorted(attribute_words(q))) for q in (parsed, question)
    )
    assert list(found) == ["sold 3 red figs", "the 3 red many are left"]


@pytest.mark.parametrize("backbone", ["graph2tree", "hms", "multi-ed"])
def test_a_parse_changes_what_is_encoded(build, backbone):
    cases = (build(backbone, parsed=parsed) for parsed in (True, False))
    assert not torch.allclose(*(c.model.score(c.model(c.take()[0]), c.take()[1]) for c in cases))


@pytest.mark.parametrize("method", ["ori", "leap"])
def test_the_teacher_is_plain_gts_trained_on_the_same_problems(make_solver, method):
    examples, history = worked_examples(parsed=False), []
    student, gts = (
        make_solver("tsn-md", method, TINY, history=history),
        make_solver("gts", "ori", TINY),
    )
    student.fit(examples, [])
    gts.fit(examples, [])
    assert_close(student.model._teacher[0].state_dict(), gts.model.state_dict(), rtol=0, atol=0)
    assert not [key for key in student.model.state_dict() if "teacher" in key]
    assert [line.get("model") for line in history[1:]] == ["teacher", "teacher", None, None]
    assert [line["progress"] for line in history[1:]] == pytest.approx([0.5, 1, 0.5, 1])


def test_only_the_second_student_reads_masked_states_and_only_in_training(build):
    case = build("tsn-md", settings={"backbone.mask_rate": 0.5})
    model, (batch, targets) = case.model, case.take([0])
    seen, force = [], model.force
    model.force = lambda memory, *rest: seen.append(memory.states) or force(memory, *rest)
    model.loss(model(batch), targets)
    kept = seen[1] != 0
    assert 0.3 < kept.double().mean() < 0.7 and seen[0].all()
    assert torch.equal(seen[1][kept], seen[0][kept])
    assert not Dropout(0.5, rescale=False).eval()(kept.double()).ne(kept).any()


def test_word2vec_puts_words_with_the_same_company_together():
    rng = np.random.default_rng(0)
    topics = [np.arange(1, 101), np.arange(101, 201)]
    texts = np.array([rng.choice(topics[row % 2], 12) for row in range(1000)])
    vectors = torch.nn.functional.normalize(word2vec(texts, 201, 16))
    nearest = (vectors @ vectors.T - 2 * torch.eye(201))[1:].argmax(1)
    assert ((nearest > 100) == (torch.arange(1, 201) > 100)).all()
    assert not vectors[0].any()


@pytest.mark.parametrize("stage", ["fit", "predict"])
@pytest.mark.parametrize("length", [1, 3, None])
def test_annotations_of_the_wrong_length_are_refused(make_solver, monkeypatch, stage, length):
    def annotate(question):
        if question.id != "Just 8":
            return {"depth": np.ones(len(question.tokens), int)}
        return {} if length is None else {"depth": [1] * length}

    examples, solver = worked_examples(parsed=False), make_solver("gts", "ori", TINY)
    monkeypatch.setattr(GTS, "annotate", staticmethod(annotate))
    message = f"GTS.annotate gave {length or 0} values of the feature 'depth' for problem Just 8"
    with pytest.raises(MwpbenchError, match=f"{message}, which has 2 tokens"):
        solver.fit(examples if stage == "fit" else examples[:2], [])
        solver.predict([example.question for example in examples])
