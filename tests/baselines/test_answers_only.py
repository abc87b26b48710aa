"""The answer-only methods, on every backbone."""

import numpy as np
import pytest
import torch

from mwpbaselines.backbones.exploring import TreeRequest, within_sizes
from mwpbaselines.inputs import Targets
from mwpbaselines.methods.mapo import clipped_weights
from mwpbaselines.search.space import SearchSpace, padded, unpadded
from mwpbaselines.search.wsfl.curriculum import Curriculum
from mwpbaselines.search.wsfl.store import TemplateStore
from mwpbaselines.search.wsfl.wave import mean_probabilities
from mwpbench import Example, MwpbenchError, WorkedExample
from mwpbench.config.cell import Cell
from mwpbench.data.text import RAW, read_question
from mwpbench.data.toy import generate
from mwpbench.expr.parse import parse

METHODS = "wsfl", "reinforce", "mapo", "lbf", "enum"
TOY = [Example(p.question, p.answer) for p in generate("train")[:40]]
QUESTIONS = [example.question for example in TOY[:4]]


def example(text, answer, equation=None):
    question = read_question(text, text, RAW)
    return WorkedExample(question, answer, equation and parse(equation))


def space_of(examples, dataset="toy", **changed):
    changed = {f"method.{key}": value for key, value in changed.items()}
    return SearchSpace(examples, Cell.named(dataset, "paper", "gts", "wsfl").settings(changed))


def explore(encoded, seed=0, **rules):
    model, space, ids, memory = encoded
    request = TreeRequest(
        space.symbols, *space.tree_sizes(ids), np.random.default_rng(seed), **rules
    )
    return model.heads[0].explore_trees(memory, request)


@pytest.fixture
def encoded(make_solver, backbone):
    """Return an untrained model, its search space, six problems' ids, and their encoding."""
    solver = make_solver(backbone, "mapo")
    problems, ids = solver.build(TOY), np.arange(3, 9)
    model = solver.model.double().eval()
    return model, solver.method.space, ids, model(problems.batch(ids, "cpu"))


@pytest.mark.parametrize("method", METHODS)
def test_each_trains_every_head_on_formulas_that_give_their_answers(make_solver, backbone, method):
    settings = {"train.epochs": 1, "model.word2vec": False, "method.draws": 64}
    if method == "reinforce":  # a small batch may hold no rewarded draw, and so give no gradient
        settings["train.batch_size"] = len(TOY)
    solver = make_solver(backbone, method, settings)
    solver.fit(TOY, [])
    log = solver.search_log(QUESTIONS)
    assert len(solver.predict(QUESTIONS)) == len(QUESTIONS)
    assert log.finds and all(0 < find.attempts <= log.attempts for find in log.finds)
    for find in log.finds:
        question, answer = TOY[find.example].question, TOY[find.example].answer
        assert find.expression.evaluate(question.numbers) == pytest.approx(answer, abs=1e-3)
    for head in solver.model.heads:
        assert any(p.grad is not None and p.grad.any() for p in head.parameters())


@pytest.mark.parametrize("follow_budget", [False, True])
def test_a_warm_up_that_follows_the_budget_ends_before_the_search(make_solver, follow_budget):
    """The attempts last for less than half of the epochs."""
    # With each operator, one of these answers takes a constant and the 7.
    need_constants = [example("Tom has 7 pens", answer) for answer in (8, 6, 700, 0.07)]
    problems = [*need_constants, example("Ann doubles her 5 cups", 10)]
    budget = 100
    settings = {
        "train.epochs": 30,
        "method.attempts": budget,
        "method.extra_operators": 1,
        "method.constants_after": 0.5,
        "method.follow_budget": follow_budget,
    }
    solver = make_solver("seq2seq", "lbf", settings)
    solver.fit(problems, [])
    log = solver.search_log(QUESTIONS)
    dates = [find.attempts for find in log.finds if find.example < len(need_constants)]
    assert log.attempts == budget
    assert bool(dates) == follow_budget
    assert all(date > budget / 2 for date in dates)


@pytest.mark.parametrize("preset", ["small", "medium"])
def test_lbfs_long_warm_up_follows_the_budget_on_mathqa(preset):
    defaults = Cell.named("mathqa", preset, "gts", "lbf").defaults
    assert defaults["method.constants_after"] == 0.5 and defaults["method.follow_budget"]


@pytest.mark.parametrize("method", METHODS)
def test_all_stop_at_one_budget_and_share_their_symbols(make_solver, method):
    solver = make_solver("gts", method, {"method.attempts": 320, "method.searches": 1})
    solver.fit(TOY, [])
    assert solver.search_log(QUESTIONS).attempts == 320
    assert (solver.model.symbols.operators, solver.model.symbols.constants) == (
        tuple("+-*/"),
        (1, 100),
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"method.execute": "chosen", "method.iterations": 30, "method.refill": True},
        {"method.dbs": False, "method.length_bonus": False, "method.updates": 0},
        {"method.respell": True, "method.power": True, "method.policy_dropout": 0.3},
        {"method.policy": "backbone", "method.power": True, "method.constants": "none"},
    ],
)
def test_wsfls_variants(make_solver, settings):
    solver = make_solver("gts", "wsfl", settings | {"train.epochs": 0})
    solver.fit(TOY[:12], [])
    assert solver.search_log(QUESTIONS).finds


def test_wsfl_can_give_equal_formulas_one_spelling(make_solver):
    """The texts are of twelve templates, and an untrained policy orders operands by chance."""

    def spellings(respell):
        settings = {"method.respell": respell, "method.iterations": 100, "method.nodes": 2000}
        solver = make_solver("gts", "wsfl", settings | {"method.constants": "none"})
        texts = (f"Has 17{' more' * count} and 29 and 531" for count in range(12))
        solver.fit([example(text, 577) for text in texts], [])
        return {find.expression for find in solver.search_log(QUESTIONS).finds}

    assert spellings(True) == {parse("N0 + N1 + N2")} != spellings(False)


def test_only_a_pruned_graph_grows_past_its_room(make_solver):
    """Under `proposed`, each formula that joins a graph is an attempt."""

    def attempts(prune):
        settings = {"method.prune": prune, "method.iterations": 30, "train.epochs": 0}
        solver = make_solver("gts", "wsfl", settings | {"method.nodes": 100})
        solver.fit([example("Has 2", 2), example("Has 2 and 3 and 5", 0.123456)], [])
        return solver.search_log(QUESTIONS).attempts

    assert attempts(False) < 110 and attempts(True) > 500


def test_only_the_free_likelihood_tells_mapo_where_to_stop(make_solver):
    """Under the masks, a tree of three symbols has no choice between an operator and a leaf."""

    def operators_first(likelihood):
        changed = {"method.likelihood": likelihood, "method.max_operators": 1, "train.epochs": 15}
        solver = make_solver("gts", "mapo", changed | {"train.weight_decay": 0, "model.dropout": 0})
        problems = solver.build(TOY)
        solver.fit(TOY, [])
        head, memory = solver.model.heads[0], solver.model(problems.batch(np.arange(40), "cpu"))
        first = head.step(head.start(memory, torch.arange(40))).logp.exp()
        return first[:, : solver.model.symbols.first_leaf].sum(1).mean().item()

    assert operators_first("masked") < 0.9 < operators_first("free")


@pytest.mark.parametrize("method", METHODS)
def test_awkward_problems_are_passed_over_or_searched(make_solver, method):
    awkward = [
        example("No answer, for 2 and 3", None),
        example("No numbers", 101),
        example("Nothing is left of 4 and 4", 0),
        example("Huge 999999999999999 and 0", 1e300),
        example(" ".join(map(str, range(30))), 3),
    ]
    solver = make_solver("seq2seq", method, {"method.constants_after": 0})
    solver.fit([*awkward, *TOY], [])
    assert not {0, 3} & {find.example for find in solver.search_log(QUESTIONS).finds}
    with pytest.raises(MwpbenchError, match=r"none of the 1 training problems|found no formula"):
        make_solver("seq2seq", method).fit(awkward[:1], [])


@pytest.mark.parametrize(
    ("dataset", "constants", "sizes"),
    [
        ("math23k", (1, 3.14), [(1, 5), (5, 9), (11, 15)]),
        ("mathqa", (1, 2, 3, 100), [(3, 5), (3, 9), (3, 15)]),
        ("svamp", (1, 100), [(3, 5), (3, 9), (3, 15)]),
    ],
)
def test_each_datasets_symbols_and_sizes(dataset, constants, sizes):
    space = space_of([example(text, 1) for text in ("7", "7 8 9", "4 5 6 7 8 9")], dataset)
    assert space.symbols.constants == constants
    assert list(zip(space.shortest, space.longest, strict=True)) == sizes


@pytest.mark.parametrize("greedy", [False, True])
def test_exploring_writes_one_tree_of_each_size_with_the_models_probabilities(encoded, greedy):
    model, space, ids, memory = encoded
    found = explore(encoded, greedy=greedy)
    for row, example in enumerate(ids):
        trees = [unpadded(tree) for tree in found.trees[found.rows == row]]
        count = len(TOY[example].question.numbers)
        assert [*map(len, trees)] == [*range(3, 2 * count + 4, 2)]
        assert all(space.symbols.decode(t) and max(t) < space.last_symbols[example] for t in trees)
    if hasattr(model.heads[0], "moves"):  # test_deduct.py checks the probabilities of those
        return
    targets = Targets.of(found.trees, found.rows, model.symbols, "cpu")
    forced = model.score(memory, targets).detach().numpy()[:, : found.trees.shape[1]]
    chosen = np.take_along_axis(found.logp, found.trees[..., None].astype(int), 2)[..., 0]
    real = found.trees != 0
    np.testing.assert_allclose(chosen[real], forced[real], atol=1e-9)
    allowed = within_sizes(found.trees, model.symbols, found.logp.shape[2])
    assert not (np.isfinite(found.logp) & ~allowed)[real].any()
    assert (chosen == found.logp.max(2))[real].all() == greedy


def test_the_masked_likelihood_of_all_the_trees_of_a_size_is_one(encoded):
    model, space, ids, memory = encoded
    leaves = range(model.symbols.first_leaf, space.last_symbols[ids[0]])
    trees = padded([(o, a, b) for o in range(1, leaves[0]) for a in leaves for b in leaves])
    trees = np.unique(model.heads[0].respelled(trees), axis=0)
    targets = Targets.of(trees, np.zeros(len(trees), int), model.symbols, "cpu")
    allowed = torch.as_tensor(within_sizes(trees, model.symbols, space.last_symbols[ids[0]]))
    chosen = model.force(memory, targets, model.heads[0]).within(allowed).chosen
    assert chosen.sum(1).exp().sum().item() == pytest.approx(1)


def test_the_warm_up_rules_out_constants_and_reuse(encoded):
    model, _, ids, _ = encoded
    found = explore(encoded, no_constants=True, no_reuse=True)
    for row, tree in zip(found.rows, found.trees, strict=True):
        leaves = [symbol for symbol in tree if symbol >= model.symbols.first_leaf]
        assert min(leaves) >= model.symbols.first_slot
        assert len(set(leaves)) == min(len(leaves), len(TOY[ids[row]].question.numbers))


def test_scoring_as_a_trie_equals_scoring_one_by_one(encoded):
    model, _, _, memory = encoded
    drawn = [explore(encoded, seed) for seed in range(4)]
    rows = np.concatenate([found.rows for found in drawn])
    trees = np.concatenate([found.trees for found in drawn])
    expected = []
    for row, formula in zip(rows[::5], map(unpadded, trees[::5]), strict=True):
        targets = Targets.of(padded([formula]), np.array([row]), model.symbols, "cpu")
        expected.append(model.score(memory, targets)[0, : len(formula)].exp().mean().item())
    np.testing.assert_allclose(
        mean_probabilities(model.heads[0], memory, rows, trees)[::5], expected
    )


def test_mapos_weights():
    probabilities = np.array([0.01, 0.03, 0.2, 0.3, 0.1, 0.5, 0.2])
    rows, is_new = np.array([0, 0, 0, 1, 1, 1, 2]), np.array([0, 0, 1, 0, 0, 1, 1], bool)
    for shift, second in (0, [0.3, 0.1, 0.3]), (-2000, [0.075, 0.025, 0.45]):
        logp = np.log(probabilities) + shift
        weights = clipped_weights(logp, rows, is_new, np.array([3, 2, 4]), 0.1)
        assert weights == pytest.approx([0.025, 0.075, 0.3, *second, 0.25])


@pytest.mark.parametrize("method", ["mapo", "lbf"])
def test_buffers_hold_distinct_formulas_up_to_their_cap(make_solver, method):
    solver = make_solver(
        "seq2seq", method, {"method.buffer": 2, "train.epochs": 8, "model.dropout": 0.8}
    )
    solver.fit([example(f"Take {n} from {n}", 0) for n in range(1, 9)] * 4, [])
    buffers = [solver.method.buffers[row] for row in range(32)]
    assert max(map(len, buffers)) == 2 and all(
        len(set(buffer)) == len(buffer) for buffer in buffers
    )


def test_lbf_tries_first_the_size_that_has_room_for_every_number(make_solver):
    solver = make_solver("seq2seq", "lbf", {"train.epochs": 1, "method.fix_rounds": 500})
    solver.fit([example("Of 2, 3 and 5", 5)] * 8, [])
    assert {len(find.expression.prefix) for find in solver.search_log(QUESTIONS).finds} == {5}


def test_a_template_keeps_its_most_accurate_formula():
    texts = {"Has 2 and 2": 4, "has 3 and 5": 8, "Has 1 and 7": 8, "Had 2 and 2": 4}
    examples = [example(*pair) for pair in texts.items()]
    space = space_of(examples)
    store = TemplateStore(examples, space)
    times, plus = (space.annotation(example("1 2", 0, text)) for text in ("N0*N1", "N0+N1"))
    assert [list(members) for members in store.members] == [[0, 1, 2], [3]]
    assert list(store.offer(0, times)) == [0] and not store.solved[0]
    assert list(store.offer(0, plus)) == [0, 1, 2] and store.solved[0]
    assert not len(store.offer(0, times)) and unpadded(store.formulas[0]) == plus


def test_the_curriculum_takes_short_texts_first_and_retries_only_with_a_new_policy():
    curriculum, rng = Curriculum(np.array([9, 3, 5]), 2), np.random.default_rng(0)
    solved = np.zeros(3, bool)
    assert list(curriculum.draw(2, solved, rng)) == [1, 2]
    solved[1] = True
    assert list(curriculum.draw(3, solved, rng)) == [0]
    for again in [0, 2], []:
        assert not len(curriculum.draw(3, solved, rng))
        curriculum.policy_changed()
        assert sorted(curriculum.draw(3, solved, rng)) == again


def test_the_pretraining_filter(make_solver):
    annotated = [
        example("Kept 2 and 3", 6.004, "N0 * N1"),
        example("Wrong 2 and 3", 7, "N0 * N1"),
        example("Power 2 and 3", 8, "N0 ^ N1"),
        example("Constant 2", 14, "N0 * 7"),
        example("Same 2 and 2", 4, "N0 * N1"),
        example("Same 3 and 4", 7, "N0 + N1"),
    ]
    solver = make_solver(
        "seq2seq", "wsfl", {"method.pretrain": "annotations", "method.attempts": 0}
    )
    solver.fit(annotated, [])
    found = {find.example: find.expression for find in solver.search_log(QUESTIONS).finds}
    assert found == {0: parse("N0 * N1"), 4: parse("N0 + N1"), 5: parse("N0 + N1")}


def test_reinforce_learns_from_annotations_only_when_asked(make_solver):
    def predictions(equation, pretrain):
        settings = {"method.pretrain": pretrain, "method.pretrain_share": 1, "train.epochs": 20}
        solver = make_solver("seq2seq", "reinforce", settings)
        solver.fit([example("Has 5 and 3", 99, equation)] * 8, [])
        return solver.predict([example("Has 9 and 2", None).question])[0].expression

    for equation in "N0 - N1", "N1 / N0":
        assert predictions(equation, "annotations") == parse(equation)
    assert predictions("N0 - N1", "none") == predictions("N1 / N0", "none")
