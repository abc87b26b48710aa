import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open

from mwpbaselines.settings import TrainSettings, section
from mwpbaselines.solver import NeuralSolver
from mwpbaselines.training import draw_batches, learning_rate
from mwpbaselines.vocabulary import UNKNOWN, Vocabulary
from mwpbench import MwpbenchError, RunContext, WorkedExample, run_one
from mwpbench.config.cell import Cell
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy import generate
from mwpbench.expr.parse import parse

PAPER = TrainSettings(**section(Cell.named("math23k", "paper", "gts", "ori").defaults, "train"))
TOY = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:40]]


@pytest.fixture
def solver(tmp_path):
    def make(backbone, settings=(), scores=(), history=None):
        cell, scores = Cell.named("toy", "smoke", backbone, "ori"), iter(scores)
        context = RunContext(
            settings=cell.settings(dict(settings)),
            backbone=cell.backbone.target,
            method=cell.method.target,
            language="en",
            seed=0,
            device="cpu",
            threads=1,
            folder=tmp_path,
            log=([] if history is None else history).append,
            validation_accuracy=lambda _: next(scores),
        )
        return NeuralSolver(context)

    return make


@pytest.mark.parametrize("threads", [1, 2])
def test_the_same_seed_gives_the_same_weights_and_predictions(name, threads, tmp_path):
    def files(out, seed):
        settings = {"preset": "smoke", "backbone": name, "seed": seed, "threads": threads}
        settings |= {"train.epochs": 1, "train.batch_size": 100}
        folder = tmp_path / out / "runs" / run_one(settings, out=tmp_path / out)["run"]["id"]
        return [(folder / f).read_bytes() for f in ("predictions.jsonl", "weights.safetensors")]

    first = files("a", 3)
    assert files("b", 3) == first
    assert files("c", 4)[1] != first[1]


def test_selection_keeps_the_best_validation_epoch(solver):
    chosen = solver("gts", {"select": "validation", "train.epochs": 4}, scores=[0.1, 0.7, 0.7, 0.6])
    chosen.fit(TOY, TOY[:5])
    stopped = solver("gts", {"train.epochs": 2})
    stopped.fit(TOY, [])
    torch.testing.assert_close(
        chosen.model.state_dict(), stopped.model.state_dict(), rtol=0, atol=0
    )


def test_unwritable_equations_are_left_out_and_counted(solver, tmp_path):
    flawed = [
        replace(TOY[0], equation=e) for e in (None, parse("N0 * 17"), parse("N0" + "+N1" * 9))
    ]
    frequent = [replace(TOY[0], equation=parse("N0 ^ 12"))] * 5
    history = []
    solver("gts", history=history).fit([*TOY, *flawed, *frequent], [])
    assert history[0] == {"problems": 48, "trained_on": 45}
    with safe_open(tmp_path / "weights.safetensors", "pt") as weights:
        symbols = json.loads(weights.metadata()["mwpbaselines"])["symbols"]
    assert (symbols["operators"], symbols["constants"]) == (list("+-*/^"), [12])
    with pytest.raises(MwpbenchError, match="none of the 3 training problems"):
        solver("gts").fit(flawed, [])


def test_odd_questions_get_a_prediction(solver, name):
    model = solver(name)
    model.fit(TOY, [])
    texts = ["", "Nothing to count here.", "Add " + " and ".join(map(str, range(60)))]
    questions = [read_question(text, text, RAW) for text in texts]
    together = model.predict(questions)
    assert together == [model.predict([question])[0] for question in questions]
    assert together[1].expression is None
    assert model.predict([]) == []


def test_divergence_is_a_failure_not_a_score(solver):
    with pytest.raises(MwpbenchError, match=r"lower train\.learning_rate"):
        solver("seq2seq", {"train.learning_rate": 1e30}).fit(TOY, [])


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
