"""What must hold of every backbone."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import twins
from torch.testing import assert_close

from mwpbaselines.settings import DecodeSettings
from mwpbaselines.symbols import END
from mwpbaselines.targets import TargetTable

DECODE = DecodeSettings(beam=3, max_symbols=15)


def trained(case, steps):
    optimizer = torch.optim.Adam(case.model.parameters(), 0.01)
    batch, targets = case.take()
    for _ in range(steps):
        optimizer.zero_grad()
        case.model.loss(case.model(batch), targets).backward()
        optimizer.step()
    return case.model.eval()


def written(decoded, row):
    return [symbol for symbol in decoded.symbols[row].tolist() if symbol != END]


@pytest.mark.parametrize("training", [True, False])
def test_loss_and_gradients_equal_the_plain_twin(build, name, training):
    case = build(name)
    model = trained(case, 5).train(training)
    batch, targets = case.take()
    assert targets.open_choices.max() > 1
    fast = model.loss(model(batch), targets)
    terms = [
        twins.LOG_LIKELIHOOD[name](model, case.take([row])[0], tree)
        for row, tree in enumerate(case.encoded)
    ]
    plain = -torch.cat(terms).mean()
    assert_close(fast, plain)
    gradients = [torch.autograd.grad(loss, list(model.parameters())) for loss in (fast, plain)]
    assert_close(*gradients)
    assert all(gradient.abs().max() > 0 for gradient in gradients[0])


def test_a_repeated_number_takes_the_copy_that_scores_best(build, name):
    case = build(name)
    batch, targets = case.take()
    memory, head = case.model(batch), case.model.heads[0]
    settled = case.model.settle(memory, targets, head).symbols
    flipped = targets.choices.flip(-1)
    other_way = replace(targets, choices=flipped, symbols=flipped[..., 0])
    assert not torch.equal(targets.symbols, other_way.symbols)
    assert torch.equal(case.model.settle(memory, other_way, head).symbols, settled)


def test_output_ignores_padding_and_batch_companions(build, name):
    case = build(name, dropout=0.1)
    model = trained(case, 30)
    batch, targets = case.take()
    scores, decoded = model.score(model(batch), targets), model.decode(model(batch), DECODE)
    for row in range(len(scores)):
        batch, targets = case.take([row])
        alone = model.score(model(batch), targets)[0]
        assert_close(alone, scores[row, : len(alone)])
        assert written(model.decode(model(batch), DECODE), 0) == written(decoded, row)


@pytest.mark.parametrize(("steps", "width"), [(0, 1), (12, 1), (12, 3), (25, 5)])
@torch.no_grad()
def test_beam_search_equals_the_plain_twin(build, name, steps, width):
    case = build(name)
    with torch.enable_grad():
        model = trained(case, steps)
    decoded = model.decode(model(case.take()[0]), DecodeSettings(width, max_symbols=9))
    for row, score in enumerate(decoded.scores.tolist()):
        plain_score, plain = twins.beam_search(model.heads[0], model(case.take([row])[0]), width, 9)
        assert written(decoded, row) == [symbol for symbol in plain if symbol != END]
        assert score == pytest.approx(plain_score)


def test_it_overfits_and_a_beam_scores_what_its_result_scores(build, name):
    case = build(name)
    model = trained(case, 120)
    memory = model(case.take()[0])
    decoded = model.decode(memory, DECODE)
    found = [written(decoded, row) for row in range(len(case.encoded))]
    for symbols, tree in zip(found, case.encoded, strict=True):
        assert all(symbol in choices for symbol, choices in zip(symbols, tree, strict=True))
    rows = np.arange(len(found))
    table = TargetTable([[[symbol] for symbol in symbols] for symbols in found], model.symbols)
    assert_close(model.score(memory, table.targets(rows, rows, "cpu")).sum(1), decoded.scores)


def test_a_problem_may_have_several_weighted_targets(build, name):
    case = build(name)
    model = case.model
    batch, targets = case.take([5, 0])
    memory = model(batch)
    several = targets.select(np.array([1, 0, 1]), rows=np.array([1, 0, 1]))
    assert_close(model.score(memory, several), model.score(memory, targets)[[1, 0, 1]])
    halves = torch.tensor([0.5, 1, 0.5], dtype=torch.float64)
    assert_close(model.loss(memory, several, halves), model.loss(memory, targets))


def test_an_operator_hook_reaches_training_and_decoding(build, name):
    case = build(name)
    model = trained(case, 30)
    batch, targets = case.take()

    def results(change):
        def hook(rows, hidden, attention, table):
            assert hidden.shape == (len(rows), 24)
            assert_close((attention * model_memory.mask[rows]).sum(1), hidden.new_ones(len(rows)))
            return change(table).expand(len(rows), -1, -1)

        def hook_for(memory, head):
            nonlocal model_memory
            model_memory = memory
            return hook if change else None

        model_memory, model.operator_hook = None, hook_for
        return model.loss(model(batch), targets), model.decode(model(batch), DECODE).scores

    plain = results(None)
    assert_close(results(lambda table: table), plain)
    assert not any(map(torch.allclose, results(lambda table: -table), plain))


def test_seq2seq_can_train_on_its_own_output(build):
    case = build("seq2seq", teacher_forcing=0.0)
    batch, targets = case.take()

    def losses():
        modes = (case.model.train(mode) for mode in (True, False))
        return [model.loss(model(batch), targets) for model in modes]

    free, forced = losses()
    assert free.isfinite() and not torch.allclose(free, forced)
    case.model.head.teacher_forcing = 1.0
    trained(case, 120)
    case.model.head.teacher_forcing = 0.0
    assert_close(*losses())  # once it makes no mistake, its own output is the gold one
