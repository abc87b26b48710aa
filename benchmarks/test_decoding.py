"""GTS's beam search, beside the plain twin's and at ten times the problems."""

import numpy as np
import pytest
import torch
import twins
from measuring import added_memory_mb
from workloads import Training


def taught(overrides, steps):
    """Trained until it writes whole trees, since their size is what decoding costs."""
    training = Training(overrides)
    training.steps(steps)
    return training, [problem.question for problem in training.problems]


def times_the_twin(race, training, questions):
    model, few = training.model.eval(), np.arange(8)

    @torch.no_grad()
    def plain():
        for alone in few[:, None]:
            twins.beam_search(model.head, model(training.table.batch(alone, "cpu")), 5, 45)
        return len(few)

    result = race(lambda: len(training.solver.predict(questions)), plain, rounds=3)
    race.note("problems/s", result.rate)
    return race.note("times the twin's speed", result.ratio)


def test_beam_at_paper_size(race):
    training, questions = taught(
        {"dataset": "math23k", "preset": "paper", "train.batch_size": 8}, 60
    )
    times_the_twin(race, training, questions[:256])


@pytest.mark.quick
def test_beam_on_toy(race):
    training, questions = taught({"model.hidden": 128}, 150)
    assert times_the_twin(race, training, questions[:500]) > 60


def test_ten_times_the_problems(race):
    training, questions = taught({"dataset": "math23k"}, 150)

    def answering(count):
        return lambda: len(training.solver.predict(questions[:count]))

    race.note("MiB added by 1,000", added_memory_mb(answering(1000)))
    race.note("times the speed on 1,000", race(answering(10_000), answering(1000), rounds=1).ratio)
