"""How ENUM chooses among the formulas that give an answer."""

import numpy as np
import pytest
import torch

from mwpbaselines.inputs import Targets
from mwpbench import Example
from mwpbench.data.text import RAW, read_question
from mwpbench.expr.printing import to_infix


def examples(text, work, pairs):
    questions = (read_question("", text.format(*pair), RAW) for pair in pairs)
    return [Example(question, work(*question.numbers)) for question in questions]


def labels(solver):
    return [(to_infix(f.expression), f.confidence) for f in solver.search_log([]).finds]


CLEAR = [(a, b) for a in (7, 11, 13, 19) for b in (3, 5, 17, 23)]


@pytest.mark.parametrize("learn", [True, False])
def test_the_prior_takes_a_formula_that_recurs_over_a_cheaper_accident(make_solver, learn):
    data = examples("{} goes up by {} times", lambda a, b: a * (1 + b), [*CLEAR, (1, 6)])
    solver = make_solver("gts", "enum", {"train.epochs": 0, "method.learn_prior": learn})
    solver.fit(data, [])
    assert labels(solver)[-1][0] == ("(1 + N1) * N0" if learn else "N0 + N1")


def test_a_doubtful_problem_waits_until_a_model_that_has_not_seen_it_can_tell(make_solver):
    data = examples("{} rows of {}", float.__mul__, CLEAR) + examples(
        "{} plus {}", float.__add__, CLEAR
    )
    data += examples("Now {} rows of {}", float.__mul__, [(2, 2)])
    data += examples("Now {} plus {}", float.__add__, [(2, 2)])
    history, settings = [], {"train.epochs": 60, "model.min_word_count": 1, "method.sure": 0.6}
    solver = make_solver("gts", "enum", settings | {"train.schedule": "one-cycle"}, history=history)
    solver.fit(data, [])
    counts = [line["trained_on"] for line in history if "epoch" in line]
    assert (counts[0], counts[-1]) == (32, 34)
    assert [formula for formula, _ in labels(solver)[-2:]] == ["N0 * N1", "N0 + N1"]


def test_the_gradient_is_that_of_the_marginal_likelihood(make_solver):
    data = examples("{} and {}", float.__add__, [(2, 2), (1, 3), (0, 4), (9, 5)])
    solver = make_solver("gts", "enum", {"method.learn_prior": False, "method.rerankings": 0})
    problems, method, model = solver.build(data), solver.method, solver.model.double().eval()
    (fast,) = method.losses(model, problems, np.arange(4), 0.0)
    expected, candidates = 0, method._candidates
    for row in range(4):
        at = np.flatnonzero(method._in_loss & (candidates.owners == row))
        targets = Targets.of(candidates.formulas[at], np.zeros(len(at), int), model.symbols, "cpu")
        logp = model.score(model(problems.batch(np.array([row]), "cpu")), targets).sum(1)
        expected = expected - (logp + torch.as_tensor(method._prior[at])).logsumexp(0)
    assert method._in_loss.sum() > 5
    weights = list(model.parameters())
    ours, theirs = (
        torch.cat([g.ravel() for g in torch.autograd.grad(loss, weights, materialize_grads=True)])
        for loss in (fast, expected)
    )
    torch.testing.assert_close(ours / ours.norm(), theirs / theirs.norm())
