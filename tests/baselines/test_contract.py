"""What must hold of every backbone, alone and under each supervised method."""

from dataclasses import replace

import numpy as np
import pytest
import references
import torch
from samples import DROPOUTS, TOY_GRAPH, TWENTY
from torch.testing import assert_close

from mwpbaselines.backbones.beam import beam_search
from mwpbaselines.inputs import END, TargetTable, WordEmbedder
from mwpbaselines.search.space import padded
from mwpbaselines.settings.neural import DecodeSettings
from mwpbench.config.components import flatten
from mwpbench.data.text import RAW, read_question

DECODE = DecodeSettings(beam=3, max_symbols=15)
HALF_TRAINED = {}


def trained(case, steps):
    optimizer = torch.optim.Adam(case.model.parameters(), 0.01, fused=True)
    batch, _ = case.take()
    for _ in range(steps):
        optimizer.zero_grad()
        case.method.loss(case.model, batch, 0.0).backward()
        optimizer.step()
    return case.model.eval()


def written(decoded, row):
    return [symbol for symbol in decoded.symbols[row].tolist() if symbol != END]


@pytest.mark.slow
def test_it_overfits_20_problems(make_solver, backbone, method):
    model = {"hidden": 64, "embedding": 32, "min_word_count": 1, "min_constant_count": 1}
    train = {"schedule": "one-cycle", "clip_norm": 1.0}
    settings = flatten({"model": model, "train": train}) | dict.fromkeys(DROPOUTS, 0.0)
    # From some starts, pointing at the right number is learned late or never, and which starts
    # those are depends on the processor's rounding.
    for seed, epochs in (0, 90), (0, 500), (1, 500), (2, 500):
        solver = make_solver(
            backbone, method, settings | {"train.epochs": epochs}, knowledge=TOY_GRAPH, seed=seed
        )
        solver.fit(TWENTY, [])
        found = [p.expression for p in solver.predict([example.question for example in TWENTY])]
        symbols = solver.model.symbols
        trees = padded([[ids[0] for ids in symbols.encode(e.equation)] for e in TWENTY])
        gold = [*map(symbols.decode, solver.model.heads[0].respelled(trees).tolist())]
        if found == gold:
            break
    assert found == gold


@pytest.mark.parametrize("training", [True, False])
def test_loss_and_gradients_equal_the_reference(build, backbone, method, training):
    case = build(backbone, method, {"method.normalise": training}, parsed=training)
    model = trained(case, 3).train(training)
    if method == "leap":
        model.enhancer.graph.eval()  # the reference has no noise
        model.enhancer.graph.train = lambda mode=True: None
    batch, targets = case.take()
    assert targets.open_choices.max() > 1
    fast, expected = model.loss(model(batch), targets), references.loss(backbone, case)
    assert_close(fast, expected)
    assert_close(
        *(torch.autograd.grad(loss, list(model.parameters())) for loss in (fast, expected))
    )


def test_every_parameter_gets_a_gradient_from_the_solvers_loss_alone(build, backbone, method):
    case = build(backbone, method, dropout=0.1)
    batch, targets = case.take()
    case.model.loss(case.model(batch), targets).backward()
    sizes = {key: float(p.grad.abs().max()) for key, p in case.model.named_parameters()}
    assert [key for key, size in sizes.items() if not 1e-12 < size < 1e3] == []


@pytest.fixture
def half_trained(build, backbone, method):
    """Return a briefly trained model, which is shared by the tests that only read it."""
    if (backbone, method) not in HALF_TRAINED:
        HALF_TRAINED[backbone, method] = build(backbone, method, dropout=0.02)
        trained(HALF_TRAINED[backbone, method], 45)
    return HALF_TRAINED[backbone, method]


def test_output_ignores_padding_and_batch_companions(half_trained):
    case, model = half_trained, half_trained.model
    batch, targets = case.take()
    scores, decoded = model.score(model(batch), targets), model.decode(model(batch), DECODE)
    assert decoded.scores.isfinite().sum() >= 3
    for row in range(len(scores)):
        batch, targets = case.take([row])
        alone = model.score(model(batch), targets)[0]
        assert_close(alone, scores[row, : len(alone)])
        decoded_alone = model.decode(model(batch), DECODE)
        assert written(decoded_alone, 0) == written(decoded, row)
        assert_close(decoded_alone.scores[0], decoded.scores[row])


def test_a_beams_result_scores_what_the_beam_says_and_the_best_head_answers(half_trained):
    case, model = half_trained, half_trained.model
    memory = model(case.take()[0])
    by_head = [beam_search(h, memory, DECODE, model.operator_hook(memory, h)) for h in model.heads]
    for head, decoded in zip(model.heads, by_head, strict=True):
        found = [written(decoded, row) for row in range(len(case.encoded))]
        rows = np.flatnonzero([model.symbols.decode(symbols) is not None for symbols in found])
        assert max(map(len, (found[row] for row in rows))) >= 3
        table = TargetTable([[[symbol] for symbol in symbols] for symbols in found], model.symbols)
        forced = model.force(memory, table.targets(rows, rows, "cpu"), head)
        assert_close(forced.chosen.sum(1), decoded.scores[rows])
    answers = model.decode(memory, DECODE)
    for row in range(len(case.encoded)):
        best = max(by_head, key=lambda decoded: decoded.scores[row])
        assert written(answers, row) == written(best, row)


def test_leap_with_both_modules_off_equals_ori(make_solver, backbone):
    def outcome(method, **modules):
        settings = {f"method.{module}": on for module, on in modules.items()}
        solver = make_solver(
            backbone, method, settings | {"model.min_word_count": 1}, knowledge=TOY_GRAPH
        )
        solver.fit(TWENTY, [])
        weights = solver.model.embedding.weight.tolist()
        return weights, solver.predict([example.question for example in TWENTY])

    ori = outcome("ori")
    assert outcome("leap", semantics=False, reasoning=False) == ori
    assert outcome("leap", semantics=False) != ori
    assert outcome("leap", reasoning=False) != ori


@pytest.mark.parametrize(("steps", "width"), [(0, 1), (8, 3), (15, 5)])
def test_beam_search_equals_the_reference(build, backbone, steps, width):
    case = build(backbone)
    model = trained(case, steps).requires_grad_(False)
    head = model.heads[-1]
    decoded = beam_search(head, model(case.take()[0]), DecodeSettings(width, max_symbols=9))
    for row, score in enumerate(decoded.scores.tolist()):
        expected_score, expected = references.beam_search(
            head, model(case.take([row])[0]), width, 9
        )
        in_order = head.in_pre_order(torch.tensor([(expected + [END] * 10)[:10]]))[0].tolist()
        assert written(decoded, row) == [symbol for symbol in in_order if symbol != END]
        assert score == pytest.approx(expected_score)


def test_a_repeated_number_takes_the_copy_that_scores_best(build, backbone):
    case = build(backbone)
    batch, targets = case.take()
    memory, head = case.model(batch), case.model.heads[-1]
    chosen = case.model.settle(memory, targets, head).symbols
    flipped = targets.choices.flip(-1)
    other_way = replace(targets, choices=flipped, symbols=flipped[..., 0])
    assert not torch.equal(targets.symbols, other_way.symbols)
    assert torch.equal(case.model.settle(memory, other_way, head).symbols, chosen)


def test_a_problem_may_have_several_weighted_targets(build, backbone):
    case = build(backbone, "leap-ek")
    model = case.model
    batch, targets = case.take([5, 0])
    memory = model(batch)
    several = targets.select(np.array([1, 0, 1]), rows=np.array([1, 0, 1]))
    assert_close(model.score(memory, several), model.score(memory, targets)[[1, 0, 1]])
    halves = torch.tensor([0.5, 1, 0.5], dtype=torch.float64)
    assert_close(model.loss(memory, several, halves), model.loss(memory, targets))


def test_attention_is_a_distribution_over_the_real_tokens_at_each_step(build, backbone):
    case = build(backbone)
    batch, targets = case.take()
    memory, lengths = case.model.eval()(batch), targets.lengths * [1, 1, 0, 1, 1, 1]
    attention = case.model.heads[0].attention_along(memory, targets.symbols, lengths, None)
    steps = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
    assert_close((attention * batch.mask[:, None]).sum(-1), steps.double())


def test_odd_questions_get_a_prediction(make_solver, backbone):
    solver = make_solver(backbone, "leap", {"model.min_word_count": 1}, knowledge=TOY_GRAPH)
    solver.fit(TWENTY, [])
    texts = ["", "Nothing to count here.", "?!", "Add " + ". ".join(map(str, range(60)))]
    questions = [read_question(text, text, RAW) for text in texts]
    together = solver.predict(questions)
    assert together == [solver.predict([question])[0] for question in questions]
    assert together[1].expression is None
    assert solver.predict([]) == []


def test_the_encoder_reads_words_only_through_the_embedder(build, backbone):
    """So a contextual embedder can replace the table under any backbone."""

    class ByTokenLength(WordEmbedder):
        def embed(self, batch):
            vectors = self.weight.new_zeros(*batch.tokens.shape, self.embedding_dim)
            for row, index in enumerate(batch.ids):
                for at, token in enumerate(batch.questions[index].tokens):
                    vectors[row, at] = len(token)
            return vectors

    case = build(backbone)
    model, (batch, targets) = case.model, case.take([3, 1])
    model.embedding.__class__ = ByTokenLength
    model.loss(model(batch), targets).backward()
    assert model.embedding.weight.grad is None
