import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open

from mwpbaselines.inputs import Vocabulary
from mwpbaselines.inputs.vocabulary import UNKNOWN
from mwpbaselines.parts import Ori
from mwpbaselines.runtime import flushes_denormals, reproducible
from mwpbaselines.settings.neural import TrainSettings
from mwpbaselines.training.loop import draw_batches, learning_rate
from mwpbench import MwpbenchError, WorkedExample
from mwpbench.config.cell import Cell
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy import generate
from mwpbench.expr.parse import parse

PAPER = TrainSettings.of(Cell.named("math23k", "paper", "gts", "ori").defaults)
TOY = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:40]]


@pytest.mark.parametrize("threads", [1, 2])
def test_the_same_seed_gives_the_same_weights_and_predictions(
    make_solver, backbone, threads, tmp_path
):
    def outcome(seed):
        settings = {"train.epochs": 1, "method.alpha": 0}
        solver = make_solver(backbone, "leap", settings, seed=seed, threads=threads, knowledge=None)
        solver.fit(TOY[:8], [])
        predictions = solver.predict([example.question for example in TOY[:2]])
        return (tmp_path / "weights.safetensors").read_bytes(), predictions

    first = outcome(3)
    assert outcome(3) == first
    assert outcome(4)[0] != first[0]


def test_selection_keeps_the_best_validation_epoch(make_solver):
    chosen = make_solver(
        "gts", "ori", {"select": "validation", "train.epochs": 4}, scores=[0.1, 0.7, 0.7, 0.6]
    )
    chosen.fit(TOY, TOY[:5])
    stopped = make_solver("gts", "ori", {"train.epochs": 2})
    stopped.fit(TOY, [])
    torch.testing.assert_close(
        chosen.model.state_dict(), stopped.model.state_dict(), rtol=0, atol=0
    )


def test_unwritable_equations_are_left_out_and_counted(make_solver, tmp_path):
    flawed = [
        replace(TOY[0], equation=e) for e in (None, parse("N0 * 17"), parse("N0" + "+N1" * 9))
    ]
    frequent = [replace(TOY[0], equation=parse("N0 ^ 12"))] * 5
    history = []
    make_solver("gts", history=history).fit([*TOY, *flawed, *frequent], [])
    assert history[0] == {"problems": 48, "trained_on": 45}
    with safe_open(tmp_path / "weights.safetensors", "pt") as weights:
        symbols = json.loads(weights.metadata()["mwpbaselines"])["symbols"]
    assert (symbols["operators"], symbols["constants"]) == (list("+-*/^"), [12])
    with pytest.raises(MwpbenchError, match="none of the 3 training problems"):
        make_solver("gts").fit(flawed, [])


def test_divergence_is_a_failure_not_a_score(make_solver):
    with pytest.raises(MwpbenchError, match=r"lower train\.learning_rate"):
        make_solver("seq2seq", "ori", {"train.learning_rate": 1e30}).fit(TOY, [])


def test_a_state_that_cannot_be_saved_fails_before_the_first_checkpoint(make_solver, monkeypatch):
    monkeypatch.setattr(Ori, "state", lambda self: {"seen": {1, 2}})
    examples = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:8]]
    history = []
    with pytest.raises(RuntimeError, match="set"):
        make_solver("gts", history=history).fit(examples, [])
    assert not [line for line in history if "epoch" in line]


def test_the_vocabulary():
    questions = [read_question("q", "Tom has 3 figs and 5% more Figs", RAW)] * 2
    vocabulary = Vocabulary.fit(questions, 3, indexed=False, typed=True)
    assert vocabulary.words[2:] == ("<num percent>", "<num plain>", "figs")
    assert vocabulary.encode(read_question("q", "7 FIGS, 1/2", RAW)) == [3, 4, UNKNOWN, UNKNOWN]
    assert Vocabulary.fit(questions, 9, indexed=True, typed=False).words[2:] == (
        "<num 0>",
        "<num 1>",
    )


def test_schedules():
    assert [learning_rate(PAPER, at) for at in (0.5, 19.9, 20.1, 79.9)] == [
        1e-3,
        1e-3,
        5e-4,
        1.25e-4,
    ]
    cycle = replace(PAPER, schedule="one-cycle", epochs=100)
    rates = [learning_rate(cycle, at) for at in (7.5, 15, 57.5, 100)]
    assert rates == pytest.approx([5e-4, 1e-3, 5e-4, 0])


def test_batches_cover_each_problem_once_and_buckets_cut_padding():
    lengths, ids = np.random.default_rng(0).integers(5, 80, 2000), np.arange(0, 2000, 2)
    padded = []
    for buckets in 1, 10:
        settings = replace(PAPER, bucket_batches=buckets)
        batches = draw_batches(ids, lengths, settings, np.random.default_rng(1))
        assert sorted(np.concatenate(batches)) == list(ids)
        assert sorted(map(len, batches)) == [40] + [64] * 15
        padded.append(sum(lengths[batch].max() * len(batch) for batch in batches))
    assert padded[1] < 0.7 * padded[0]


def test_a_nested_stage_leaves_the_outer_ones_set_up_alone():
    cpu = torch.device("cpu")
    with reproducible(1, 1, cpu):
        before = flushes_denormals(), torch.get_rng_state().tolist()
        with reproducible(2, 1, cpu):
            torch.rand(1)
        assert (flushes_denormals(), torch.get_rng_state().tolist()) == before
    assert not flushes_denormals()


def test_label_smoothing_is_torchs_over_the_symbols_that_a_problem_has(build):
    case = build("gts", settings={"model.label_smoothing": 0.2})
    model, (batch, targets) = case.model, case.take()
    forced = model.force(model(batch), targets, model.head)
    losses = []
    for logp, symbol in zip(forced.logp[forced.mask], forced.symbols[forced.mask], strict=True):
        possible = logp.isfinite()
        label = possible[:symbol].sum()
        losses.append(torch.nn.functional.cross_entropy(logp[possible], label, label_smoothing=0.2))
    torch.testing.assert_close(model.loss(model(batch), targets), torch.stack(losses).mean())


def test_label_smoothing_reaches_every_backbone(build, backbone):
    def loss(share):
        case = build(backbone, settings={"model.label_smoothing": share})
        batch, targets = case.take()
        value = case.model.loss(case.model(batch), targets)
        value.backward()
        assert all(weight.grad.isfinite().all() for weight in case.model.parameters())
        return value.item()

    none, some, more = map(loss, (0, 0.1, 0.2))
    assert more < 1.5 * none  # no share goes to a symbol that is ruled out
    assert some != pytest.approx(none) and more - some == pytest.approx(some - none)


@pytest.mark.parametrize("backbone", ["gts", "hms"])
def test_any_backbone_can_start_from_word2vec(build, backbone):
    plain, started = (build(backbone, settings={"model.word2vec": on}) for on in (False, True))
    assert not torch.equal(plain.model.embedding.weight, started.model.embedding.weight)


class Doubling(Ori):
    """Adds a copy of each example in which the first word is a new one."""

    def __init__(self, examples, context):
        def reworded(question):
            return replace(question, tokens=("Someone", *question.tokens[1:]), parse=None)

        more = [replace(example, question=reworded(example.question)) for example in examples]
        super().__init__([*examples, *more], context)


def test_a_method_may_add_training_examples(make_solver, backbone):
    history = []
    solver = make_solver(backbone, settings={"train.epochs": 1}, history=history)
    solver = type(solver)(replace(solver._context, method=f"{__name__}:Doubling"))
    solver.fit(TOY, [])
    assert history[0] == {"problems": len(TOY), "trained_on": 2 * len(TOY)}
    assert "someone" in map(str.lower, solver.vocabulary.words)
