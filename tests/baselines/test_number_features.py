"""`model.number_features`: what a model is told of a text's numbers."""

import numpy as np
import pytest
import tiny_models
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mwpbaselines.inputs import ProblemTable
from mwpbaselines.inputs.numbers import _CLASSES, number_features
from mwpbaselines.testing import MethodContract
from mwpbench.data.text import RAW, read_question
from mwpbench.testing import Trial

BACKBONES = "seq2seq", "gts", "graph2tree", "hms", "tsn-md", "multi-ed", "deduct"


def test_the_features_of_some_numbers():
    _, ranks, whole, multiple, divisor = number_features(
        (12.0, 0.3, 4.0, 1.0, 7.0, 12.0)
    ).T.tolist()
    assert ranks == [0, 4, 2, 3, 1, 0]
    assert whole == [1, 0, 1, 1, 1, 1]
    assert multiple == [1, 0, 0, 0, 0, 1]  # of another number than 1
    assert divisor == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("small", "large", "divides"),
    [(3.0, 7e9, 0), (0.0003, 7e5, 0), (0.07, 7e6, 1), (1.1, 1.1e8, 1)],
)
def test_divisibility_does_not_depend_on_the_scale(small, large, divides):
    assert number_features((small, large))[:, 3:].tolist() == [[0, divides], [divides, 0]]


def test_1_2_and_100_have_sizes_of_their_own():
    sizes = number_features((0.9, 1.0, 1.5, 2.0, 3.0, 99.0, 100.0, 101.0))[:, 0]
    assert (np.diff(sizes) > 0).all()


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=12))
def test_any_numbers_fall_into_the_classes(numbers):
    features = number_features(tuple(numbers))
    assert features.shape == (len(numbers), len(_CLASSES))
    assert ((features >= 0) & (features < _CLASSES)).all()


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("told", [False, True])
def test_a_model_sees_the_values_only_if_it_is_told(build, backbone, told):
    case = build(backbone, settings={"model.number_features": told}, parsed=False)
    texts = "Ann has 12 figs and 4 pears .", "Ann has 12.5 figs and 7 pears .", "No number ."
    questions = [read_question("", text, RAW) for text in texts]
    table = ProblemTable(questions, case.vocabulary, case.model.annotate)
    batch = table.batch(np.arange(3), "cpu")
    vectors = case.model.embedding.embed(batch)
    changed = (vectors[0] != vectors[1]).any(-1).nonzero().ravel().tolist()
    assert changed == ([2, 5] if told else [])
    states = case.model.eval()(batch).states
    assert torch.allclose(states[0], states[1]) != told


def test_a_pretrained_embedder_sees_them_too(tmp_path):
    encoder = str(tiny_models.save(tmp_path / "encoder", "bpe"))
    trial = Trial({"model.pretrained": encoder, "model.number_features": True}, tmp_path).fit()
    assert trial.solver.model.embedding.numbers.table.weight.grad.any()


class TestWithNumberFeatures(MethodContract):
    overrides = {"method": "enum", "model.number_features": True}
