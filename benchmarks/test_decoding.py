"""GTS's beam search, beside its reference implementation and at ten times the problems."""

import numpy as np
import pytest
import references
import torch
from measuring import added_memory_mb
from workloads import Training


def trained(overrides, steps):
    """Train until the model writes whole trees, since their size is what decoding costs."""
    training = Training(overrides)
    training.steps(steps)
    return training, [problem.question for problem in training.problems]


def times_the_reference(race, training, questions):
    model, few = training.model.eval(), np.arange(8)

    @torch.no_grad()
    def reference():
        for alone in few[:, None]:
            references.beam_search(model.head, model(training.table.batch(alone, "cpu")), 5, 45)
        return len(few)

    result = race(lambda: len(training.solver.predict(questions)), reference, rounds=3)
    race.note("problems/s", result.rate)
    return race.note("times the reference's speed", result.ratio)


def test_beam_at_paper_size(race):
    training, questions = trained(
        {"dataset": "math23k", "preset": "paper", "train.batch_size": 8}, 60
    )
    times_the_reference(race, training, questions[:256])


@pytest.mark.quick
def test_beam_on_toy(race):
    training, questions = trained({"model.hidden": 128}, 150)
    assert times_the_reference(race, training, questions[:500]) > 60


def test_ten_times_the_problems(race):
    training, questions = trained({"dataset": "math23k"}, 150)

    def answering(count):
        return lambda: len(training.solver.predict(questions[:count]))

    race.note("MiB added by 1,000", added_memory_mb(answering(1000)))
    race.note("times the speed on 1,000", race(answering(10_000), answering(1000), rounds=1).ratio)
