import json
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from references.leap import probabilities
from samples import KNOWLEDGE, TINY, worked_examples
from torch.testing import assert_close

from mwpbaselines.knowledge import learned, precision
from mwpbaselines.knowledge.pairs import Pairs
from mwpbaselines.knowledge.prior import bernoulli_kl
from mwpbaselines.runtime import set_up
from mwpbench import KnowledgeBase, MwpbenchError, WorkedExample
from mwpbench.data.toy import generate

EXAMPLES = worked_examples(parsed=False)


def kl(q, prior):
    return q * (q / prior).log() + (1 - q) * ((1 - q) / (1 - prior)).log()


@pytest.mark.parametrize("temperature", [0.5, 0.1])
def test_a_sampled_edge_passes_one_half_with_its_probability(build, temperature):
    graph = build("gts", "leap").model.enhancer.graph
    graph.temperature, wanted = temperature, torch.tensor([0.02, 0.1, 0.5, 0.9])
    samples = graph.edges(wanted.logit().expand(40_000, -1))
    assert_close((samples > 0.5).float().mean(0), wanted, atol=0.01, rtol=0)
    undecided = ((samples[:, 2] - 0.5).abs() < 0.25).float().mean()
    assert float(undecided) == pytest.approx(math.tanh(temperature * math.log(3) / 2), abs=0.01)


def test_test_edges_have_no_noise(build):
    case = build("gts", "leap", {"method.test_edges": "threshold"})
    model, (batch, _) = case.model.eval(), case.take()
    rounded = model(batch).extras["word_edges"]
    model.enhancer.graph.threshold = False
    expected = model(batch).extras["word_edges"]
    assert torch.equal(rounded, (expected > 0.5).double()) and 0 < rounded.mean() < 1


def test_the_temperature_falls_once_an_epoch(build):
    leap = build("gts", "leap", {"train.epochs": 5}).method
    found = [leap.temperature(at / 5) for at in (0.01, 0.99, 1.01, 2.5, 4.99)]
    assert found == pytest.approx([0.5, 0.5, 0.4, 0.3, 0.1])
    assert build("gts", "leap", {"train.epochs": 1}).method.temperature(0.9) == 0.5


@pytest.mark.parametrize("logit", [-200.0, 200.0])
def test_empty_and_full_graphs_give_finite_losses_and_gradients(build, logit):
    case = build("gts", "leap")
    model = case.model.float()
    for network in model.enhancer.graph.children():
        torch.nn.init.constant_(network.output.bias, logit)
    loss = case.method.loss(model, case.take()[0], 0.0)
    loss.backward()
    assert loss.isfinite() and all(p.grad.isfinite().all() for p in model.parameters())
    assert set(case.method.after_epoch().values()) == {0.5, float(logit > 0)}


def test_the_divergence():
    q = torch.tensor([0.01, 0.1, 0.5, 0.97], dtype=torch.float64)
    assert_close(bernoulli_kl(q.logit(), 0.1), kl(q, 0.1))
    assert float(bernoulli_kl(q.logit(), 0.1)[1]) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("reasoning", [True, False])
@torch.no_grad()
def test_the_prior_estimates_the_means_over_the_whole_vocabulary(build, reasoning):
    case = build("gts", "leap", {"method.reasoning": reasoning})
    graph, prior, words = case.method.graph, case.method.prior, case.model.embedding.weight
    operators = case.model.head.operator_table
    q = probabilities(graph.word_pairs, words[1:], words[1:])
    known = torch.zeros_like(q, dtype=torch.bool)
    for one, other in prior.known.ids - 1:
        known[one, other] = known[other, one] = True
    exact = kl(q[~known], 0.1).mean() + kl(q[known], 0.5).mean()
    if reasoning:
        exact += kl(probabilities(graph.operator_pairs, words[1:], operators), 0.1).mean()
    estimates = torch.stack([prior.divergence(graph, words, operators) for _ in range(30)])
    assert_close(estimates.mean(), exact, rtol=0.005, atol=0)


def test_held_out_pairs_never_reach_training(make_solver):
    def weights(knowledge, alpha):
        solver = make_solver("gts", "leap", TINY | {"method.alpha": alpha}, knowledge=knowledge)
        solver.fit(EXAMPLES, [])
        known = solver.method.prior.known.ids
        pairs = tuple(tuple(solver.vocabulary.words[at] for at in pair) for pair in known)
        return solver.model.embedding.weight.tolist(), KnowledgeBase("known", pairs)

    with_all, known = weights(KNOWLEDGE, 0.4)
    assert len(known.edges) == 3  # of the 7 within the vocabulary
    assert weights(known, 1.0)[0] == with_all
    assert weights(KNOWLEDGE, 0.0)[0] == weights(None, 0.0)[0] != with_all


@given(st.integers(0, 60), st.integers(0, 5), st.floats(0, 1), st.floats(0, 1))
def test_known_pairs_are_an_exact_share_and_nested(count, seed, one, other):
    pairs = Pairs(np.arange(2 * count).reshape(-1, 2))
    small, large = (pairs.sample(alpha, seed) for alpha in sorted([one, other]))
    assert len(large) == round(max(one, other) * count)
    assert large.contains(*small.edges.T).all()
    assert large.contains(*pairs.ids.T).sum() == len(large)


@pytest.mark.parametrize("method", ["leap", "leap-ek"])
def test_a_missing_or_foreign_knowledge_base_is_refused(make_solver, method):
    with pytest.raises(MwpbenchError, match="needs a knowledge base, but has none"):
        make_solver("gts", method, TINY, knowledge=None).fit(EXAMPLES, [])
    with pytest.raises(MwpbenchError, match="none of the 1 pairs of 中文 has both"):
        make_solver("gts", method, TINY, knowledge=KnowledgeBase("中文", (("米", "长"),))).fit(
            EXAMPLES, []
        )


def test_leap_ek_with_no_operator_edges_ignores_the_problem(build):
    def tables(choice):
        case = build("gts", "leap-ek", {"method.operator_edges": choice})
        memory, head = case.model(case.take()[0]), case.model.head
        attention = memory.mask / memory.mask.sum(1, keepdim=True).double()
        hook = case.model.operator_hook(memory, head)
        return hook(torch.arange(6), memory.root, attention, head.operator_table)

    assert_close(*tables("zero")[:2])
    assert not torch.allclose(*tables("uniform")[:2])


def test_the_record_of_a_run(make_solver, tmp_path):
    history, provenance = [], {}
    solver = make_solver("gts", "leap", TINY, history=history, provenance=provenance)
    solver.fit(EXAMPLES, [])
    solver.predict([example.question for example in EXAMPLES[:2]])
    summary = json.loads((tmp_path / "knowledge.json").read_text())
    words, network = solver.model.embedding.weight.detach(), solver.method.graph.word_pairs
    q = probabilities(network, words, words).detach()

    texts = [solver.vocabulary.encode(example.question) for example in EXAMPLES[:2]]
    edges = torch.cat([q[ids][:, ids].flatten() for ids in texts])
    for rule, share in {"threshold": (edges > 0.5).double(), "expected": edges}.items():
        assert summary["density"][rule]["word_edges"] == pytest.approx(float(share.mean()), 1e-4)
        assert {"test_edges": rule, **summary["density"][rule], "progress": 1} in history
    assert summary["density"]["training"].items() <= history[2].items()

    ids = {word: at for word, at in solver.vocabulary.ids.items() if word.isalpha()}
    best = max(
        (float(q[i, j] + q[j, i]), a, b) for a, i in ids.items() for b, j in ids.items() if i < j
    )
    assert summary["word_pairs"][0]["words"] == list(best[1:])
    assert (
        provenance["knowledge_coverage"] == f"13 of {len(solver.vocabulary) - 2} words, in 7 pairs"
    )
    assert summary["precision_at_50"]["Chance"] == pytest.approx(3 / (78 - 4))


@given(st.integers(2, 14), st.randoms(use_true_random=False))
def test_precision_equals_a_plain_count(words, rng):
    every = [(i, j) for i in range(words) for j in range(i + 1, words)]
    base = rng.sample(every, rng.randint(1, len(every)))
    known = base[: len(base) // 3]
    scores = np.array([[rng.randint(0, 4) for _ in range(words)] for _ in range(words)], float)
    ranked = sorted(set(every) - set(known), key=lambda p: (-scores[p] - scores[p[::-1]], p))[:50]
    sets = (Pairs(np.array(pairs, dtype=int).reshape(-1, 2)[:, ::-1]) for pairs in (base, known))
    assert precision.precision(scores, *sets) == sum(p in base for p in ranked) / len(ranked)


def test_the_counting_baselines():
    counts = precision.word_counts(np.array([[0, 0, 1], [0, 1, 2], [2, -1, -1], [3, 2, -1]]), 4)
    assert precision.co_occurrence(counts)[0].tolist() == [2, 2, 1, 0]
    cosines = [1, 3 / math.sqrt(5 * 2), 1 / math.sqrt(5 * 3), 0]
    assert precision.tf_idf(counts)[0] == pytest.approx(cosines)


def test_link_prediction_finds_held_out_pairs_of_cliques():
    base = Pairs(np.array([(i, j) for i in range(40) for j in range(i) if i // 10 == j // 10]))
    known = base.sample(0.5, seed=0)
    scores = precision.link_prediction(torch.randn(40, 16), known, hidden=64, steps=1000)
    assert precision.precision(scores, base, known) > 3 * precision.chance(40, base, known)


def test_link_prediction_starts_from_the_same_word2vec_as_leap(make_solver, monkeypatch):
    settings = {"model.word2vec": True, "train.epochs": 1, "method.alpha": 0.5}
    examples = [WorkedExample(p.question, p.answer, p.equation) for p in generate("train")[:200]]
    untrained = make_solver("gts", "leap", settings)
    with set_up(untrained._context):
        untrained.build(examples)
    first = {tuple(row) for row in untrained.model.embedding.weight.tolist()}
    starts = []
    predict_links = precision.link_prediction

    def watched(start, *others, **sizes):
        starts.extend(map(tuple, start.tolist()))
        return predict_links(start, *others, **sizes)

    monkeypatch.setattr(precision, "link_prediction", watched)
    make_solver("gts", "leap", settings).fit(examples, [])
    assert starts and set(starts) <= first


@given(st.integers(2, 12), st.randoms(use_true_random=False), st.sampled_from([0, 0.2, 0.6, 1]))
def test_the_authors_known_edges_and_precision_equal_a_plain_count(words, rng, alpha):
    every = [(i, j) for i in range(words) for j in range(words) if i != j]
    edges = rng.sample(every, rng.randint(1, len(every)))
    base = Pairs(np.array(edges), directed=True)
    known = base.sample(alpha, seed=0)
    for word in range(words):
        count = sum(one == word for one, _ in edges)
        assert (known.ids[:, 0] == word).sum() == round(10 * alpha) * count // 10
    scores = np.array([[rng.randint(0, 4) for _ in range(words)] for _ in range(words)], float)
    left = set(every) - set(map(tuple, known.ids.tolist()))
    if ranked := sorted(left, key=lambda pair: (-scores[pair], pair))[:50]:
        wanted = sum(pair in edges for pair in ranked) / len(ranked)
        assert precision.ordered_precision(scores, base, known) == wanted


def test_the_authors_prior_and_ranking_cover_only_the_bases_words(make_solver, tmp_path):
    own = {"method.prior_words": "base", "method.directed": True, "method.alpha": 0.5}
    solver = make_solver("gts", "leap", TINY | own)
    solver.fit(EXAMPLES, [])
    solver.predict([EXAMPLES[0].question])
    summary = json.loads((tmp_path / "knowledge.json").read_text())
    words = {word for pair in KNOWLEDGE.edges for word in pair}
    assert {word for pair in summary["word_pairs"] for word in pair["words"]} <= words
    assert list(summary["ordered_precision_at_50"]) == list(summary["precision_at_50"])

    model, prior = solver.model, solver.method.prior
    terms = model.enhancer.graph, model.embedding.weight, model.head.operator_table
    (moved,) = torch.autograd.grad(prior.divergence(*terms), model.embedding.weight)
    assert {solver.vocabulary.words[at] for at in moved.any(1).nonzero()[:, 0]} <= words


def test_the_operators_prior_weighs_less_by_the_last_epoch(build):
    def loss(fall, progress):
        case = build("gts", "leap", {"method.operator_weight_fall": fall, "train.epochs": 3})
        torch.manual_seed(0)
        return case.method.loss(case.model, case.take()[0], progress).item()

    assert loss(0.9, 0.1) == loss(0, 0.1)
    middle, last = (loss(0, progress) - loss(0.9, progress) for progress in (0.5, 0.9))
    assert last == pytest.approx(2 * middle) and last > 0


@pytest.mark.parametrize("activations", [1, 7 * 8 * 3, 10**6])
def test_a_table_in_chunks_has_each_pairs_logit_and_gradient(monkeypatch, activations):
    monkeypatch.setattr(learned, "_CHUNK_ACTIVATIONS", activations)
    torch.manual_seed(0)
    network = learned.PairNetwork(4, 4, 8)
    words = torch.randn(7, 4, requires_grad=True)
    every_pair = np.array(list(np.ndindex(7, 7)))
    expected = network(words, every_pair).view(7, 7)
    table = network.table(words, words)
    assert_close(table, expected)
    weights = torch.randn(7, 7)
    gradients = [torch.autograd.grad(logits, words, weights) for logits in (table, expected)]
    assert_close(*gradients)
