import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.testing import assert_close

from mwpbaselines.backbones.layers import AdditiveScore, recurrent_encoder
from mwpbaselines.kernels.attention import additive_scores
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.runtime import reproducible
from mwpbaselines.settings.neural import ModelSettings


@settings(max_examples=30)
@given(
    st.sampled_from([nn.GRU, nn.LSTM]),
    st.integers(1, 3),
    st.lists(st.integers(1, 7), min_size=1, max_size=6),
)
def test_the_encoder_equals_pytorchs(cell, layers, lengths):
    encoder = recurrent_encoder(cell, ModelSettings(3, 1.0, 4, layers, 0.0, 1, 1, False)).double()
    words = torch.randn(len(lengths), 7, 3, dtype=torch.float64, requires_grad=True)

    def with_gradients(outputs, finals):
        flat = torch.cat([tensor.flatten() for tensor in (outputs, *finals)])
        loss = flat @ torch.arange(len(flat), dtype=torch.float64).sin()
        return outputs, finals, torch.autograd.grad(loss, [words, *encoder.parameters()])

    packed, final = encoder.rnn(pack_padded_sequence(words, lengths, True, enforce_sorted=False))
    outputs, _ = pad_packed_sequence(packed, True, total_length=7)
    finals = [state[0::2] + state[1::2] for state in (final if cell is nn.LSTM else [final])]
    expected = with_gradients(outputs[..., :4] + outputs[..., 4:], finals)
    assert_close(with_gradients(*encoder(words, np.array(lengths))), expected)
    encoder._prefers_torch = lambda _: True  # the paths that a GPU takes
    for mirror in None, np.array(lengths)[:, None] - 1 - np.arange(7):
        assert_close(with_gradients(*encoder(words, np.array(lengths), mirror)), expected)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_evenly_and_keeps_the_mean(rate):
    layer, ones = Dropout(rate), torch.ones(50_001, 4)
    dropped = layer(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert layer.eval()(ones) is ones


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_compiled_dropout_is_even_independent_and_seeded(rate):
    layer, ones = Dropout(rate), torch.ones(2048, 128, requires_grad=True)
    with reproducible(0, 1, torch.device("cpu")):
        first, *others = (layer(ones) for _ in range(40))
    with reproducible(0, 1, torch.device("cpu")):
        assert torch.equal(layer(ones), first) and "Dropped" in first.grad_fn.name()
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0], first)
    masks = (torch.stack([first, *others]) == 0).flatten(1).float()
    assert_close(masks.mean(1), torch.full((40,), rate), rtol=0, atol=0.005)
    for shift in 1, 2, 128:  # among neighbours in a row or a column
        assert ((masks - rate) * (masks - rate).roll(shift, 1)).mean(1).abs().max() < 0.003
    assert_close(masks.corrcoef(), torch.eye(40), rtol=0, atol=0.012)


def test_additive_scores_are_the_same_on_a_gpus_path():
    class Elsewhere(torch.Tensor):
        is_cpu = False

    inputs = [torch.randn(shape, requires_grad=True) for shape in ((3, 4), (3, 5, 4), (4,))]
    queries, keys, vector = inputs
    found = [additive_scores(queries, x, vector) for x in (keys, keys.as_subclass(Elsewhere))]
    gradients = [torch.autograd.grad(scores.square().sum(), inputs) for scores in found]
    assert_close([found[0], *gradients[0]], [found[1], *gradients[1]])


def test_a_plug_ins_head_can_attend_in_one_call():
    """`attend` is released: a subclass of GoalHead reaches it as `self.attention.attend`."""
    score, queries, states = AdditiveScore(3, 4, 5), torch.randn(3, 3), torch.randn(2, 6, 4)
    mask, rows = torch.arange(6) < torch.tensor([[6], [2]]), torch.tensor([1, 0, 1])
    found = score.attend(queries, score.project(states), states, mask, rows)
    scores = score(queries, score.project(states[rows])).masked_fill(~mask[rows], -torch.inf)
    weights = scores.softmax(-1)
    assert_close(found, ((weights[..., None] * states[rows]).sum(1), weights))
