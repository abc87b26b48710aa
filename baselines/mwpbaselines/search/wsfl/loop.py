"""WSFL's learning loop: search some templates, train the policy on all that was found, repeat."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from mwpbaselines.devices import restart_cudnn_dropout
from mwpbaselines.inputs import Array, Examples, Targets
from mwpbaselines.packing import pack, unpack
from mwpbaselines.search.graph import GraphRules, Graphs, best_node
from mwpbaselines.search.respelling import respell
from mwpbaselines.search.space import Formula, SearchSpace, unpadded
from mwpbaselines.search.tracker import SearchTracker
from mwpbaselines.search.wsfl.curriculum import Curriculum
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.store import TemplateStore
from mwpbaselines.search.wsfl.wave import SolvedTemplates, search_wave, starting_formulas
from mwpbaselines.settings.answers import WsflSettings
from mwpbaselines.training.loop import check_finite, restore_training, take_step, training_state
from mwpbench import RunContext

_ANNOTATION_TOLERANCE = 0.01
_NEW_IN_A_BATCH = 8  # how many of the loop's new formulas join each training batch
_SNAPSHOT_SPACING = 3  # the factor by which the attempts grow between snapshots
_TEXTS_AT_ONCE = 256


@dataclass
class _Position:
    """The loop's position. A wave changes nothing until it ends, so it is redone on resuming."""

    loop: int = 0
    wave: list[int] = field(default_factory=list)  # drawn, and not yet searched
    iterations_left: int | None = None  # in this loop; None before its first wave
    new: list[int] = field(default_factory=list)  # templates whose formula this loop changed
    updates_left: int = 0


class SearchLoop:
    """Alternates waves of graph searches with training of the policy, and can resume."""

    def __init__(self, examples: Examples, context: RunContext, device: torch.device) -> None:
        self._context, self._device = context, device
        self._space = space = SearchSpace(examples, context.settings)
        self._settings = settings = WsflSettings.of(context.settings)
        self._store = TemplateStore(examples, space)
        self._questions = [example.question for example in examples]
        predictor, self._problems = new_policy(self._questions, space.symbols, context)
        self._policy = predictor.model.to(self._device)
        rate, lengths = settings.policy_learning_rate, self._problems.lengths[self._store.firsts]
        self._optimizer = torch.optim.Adam(self._policy.parameters(), rate, fused=True)
        self._curriculum = Curriculum(lengths, settings.tries)
        self._tracker = SearchTracker(settings.attempts)
        self._rng = np.random.default_rng(context.seed)
        self._position = _Position()
        self._solved: SolvedTemplates | None = None
        self._rules = GraphRules(
            space.symbols.first_leaf,
            space.tolerance,
            settings.iterations,
            settings.dbs,
            settings.beta,
            settings.length_bonus,
            eager=settings.execute == "proposed",
        )
        if saved := context.workspace.resume():
            self._restore(unpack(saved))
        elif settings.pretrain == "annotations":
            self._adopt_annotations(examples)

    def run(self) -> dict[str, Any]:
        """Loop until all is solved, the budget is spent, or no search could find anything new."""
        while True:
            if self._position.updates_left:
                self._train()
            if not self._position.wave and self._tracker.attempts_left > 0:
                solved = self._store.solved
                drawn = self._curriculum.draw(self._settings.searches, solved, self._rng)
                self._position.wave = drawn.tolist()
            if self._position.wave:
                self._search()
            elif self._position.iterations_left is None:
                break
            else:
                self._end_searching()
        tracker = self._tracker
        if not tracker.snapshots or tracker.snapshots[-1]["attempts"] != tracker.attempts:
            tracker.take_snapshot(self._policy)
        self._context.log({"model": "policy", **tracker.figures(), "progress": 1.0})
        return self._findings()

    def _adopt_annotations(self, examples: Examples) -> None:
        """Store each template's most accurate annotation, for pretraining the policy on."""
        tracker, space = self._tracker, self._space
        for template, members in enumerate(self._store.members):
            written = dict.fromkeys(space.annotation(examples[row]) for row in members)
            formulas = [formula for formula in written if formula and len(formula) <= space.width]
            labelled = members[:0]
            for formula in formulas:
                if len(hits := self._store.offer(template, formula, _ANNOTATION_TOLERANCE)):
                    labelled = hits
            for example in labelled:
                tracker.record(example, unpadded(self._store.formulas[template]), after=0)
        if self._store.labelled.any():
            self._position.updates_left = self._settings.pretrain_updates

    @torch.no_grad()
    def _search(self) -> None:
        """Run the drawn wave, and store the best formula of each of its searches."""
        position, store, tracker = self._position, self._store, self._tracker
        chosen = np.array(position.wave)
        policy, templates = self._policy.eval(), store.templates(chosen)
        if position.iterations_left is None or not self._solved:
            self._solved = self._encode_solved()
        memory = policy(self._problems.batch(store.firsts[chosen], self._device))
        starts = starting_formulas(policy, memory, templates, self._solved)
        ended = np.full(len(chosen), np.inf)  # when each search ended, in seconds
        limits = self._rules, self._settings.nodes, tracker.attempts_left
        head, pruning = policy.heads[0], self._settings.prune
        for graphs in search_wave(head, memory, templates, starts, *limits, pruning=pruning):
            ended[(graphs.ended_at >= 0) & np.isinf(ended)] = tracker.seconds
            self._checkpoint()
        for search, formula in self._best_formulas(graphs, chosen).items():
            labelled = store.offer(position.wave[search], formula)
            position.new += [position.wave[search]] * bool(len(labelled))
            for example in labelled:
                tracker.record(example, formula, graphs.ended_at[search], ended[search])
        tracker.attempts += int(graphs.attempts[0])

        # With `refill`, more waves use the iterations that the first one's quick searches spared.
        if position.iterations_left is None:
            position.iterations_left = len(chosen) * int(graphs.iterations.max())
        position.iterations_left -= int(np.maximum(graphs.iterations, 1).sum())
        position.wave = []
        if position.iterations_left <= 0 or not self._settings.refill:
            self._end_searching()

    def _best_formulas(self, graphs: Graphs, templates: Array) -> dict[int, Formula]:
        """Return the best formula of each search that found one, respelled if that is asked for."""
        nodes = ((search, best_node(graphs, search)) for search in range(len(templates)))
        found = {s: unpadded(graphs.formulas[s, node]) for s, node in nodes if node is not None}
        if self._settings.respell:
            symbols, examples = self._space.symbols, self._store.firsts[templates[list(found)]]
            trees = [symbols.decode(formula) for formula in found.values()]
            trees = respell(trees, [self._questions[example].numbers for example in examples])
            found = dict(zip(found, map(self._space.formula, trees), strict=True))
        return found

    def _end_searching(self) -> None:
        """End this loop's searches, and schedule training if they found anything new."""
        position = self._position
        position.loop, position.iterations_left = position.loop + 1, None
        position.updates_left = self._settings.updates if position.new else 0
        if not position.updates_left:
            position.new = []
            self._log({})

    def _train(self) -> None:
        """Train the policy on the stored formulas, with the newest in every batch."""
        position, store, rng = self._position, self._store, self._rng
        policy, stored = self._policy.train(), np.flatnonzero(store.accuracy)
        while position.updates_left:
            self._checkpoint()
            restart_cudnn_dropout(self._device)
            drawn = rng.choice(stored, self._settings.policy_batch_size)
            newest = rng.permutation(np.array(position.new, dtype=np.int64))[:_NEW_IN_A_BATCH]
            chosen, counts = np.unique(np.append(drawn, newest), return_counts=True)
            weights = counts * np.sqrt(store.sizes[chosen]) * store.accuracy[chosen]
            batch = self._problems.batch(store.firsts[chosen], self._device)
            rows = np.arange(len(chosen))
            targets = Targets.of(store.formulas[chosen], rows, policy.symbols, self._device)
            loss = policy.loss(policy(batch), targets, batch.put(weights.astype(np.float32)))
            take_step(policy, self._optimizer, loss, clip_norm=0)
            position.updates_left -= 1
        check_finite(float(loss.detach()), f"loop {position.loop}", "method.policy_learning_rate")
        position.new = []
        self._curriculum.policy_changed()
        snapshots = self._tracker.snapshots
        if not snapshots or self._tracker.attempts >= _SNAPSHOT_SPACING * snapshots[-1]["attempts"]:
            self._tracker.take_snapshot(policy)
        self._log({"loss": float(loss.detach())})

    def _encode_solved(self) -> SolvedTemplates | None:
        store = self._store
        solved = np.flatnonzero(store.solved)
        if not len(solved):
            return None
        parts = np.array_split(store.firsts[solved], -(-len(solved) // _TEXTS_AT_ONCE))
        vectors = [self._policy(self._problems.batch(ids, self._device)).root for ids in parts]
        return SolvedTemplates(store.formulas[solved], torch.cat(vectors))

    def _log(self, figures: dict[str, float]) -> None:
        tracker = self._tracker
        done = max(self._store.solved.mean(), tracker.share_spent)
        line = {"model": "policy", "loop": self._position.loop, **figures, **tracker.figures()}
        self._context.log({**line, "progress": done})

    def _findings(self) -> dict[str, Any]:
        store, tracker = self._store, self._tracker
        return {"store": store.state(), "ledger": tracker.state(), "snapshots": tracker.snapshots}

    def _checkpoint(self) -> None:
        self._context.workspace.checkpoint(lambda: pack(self._state()))

    def _state(self) -> dict[str, Any]:
        return {
            **self._findings(),
            **training_state(self._policy, self._optimizer),
            "curriculum": self._curriculum.state(),
            "dice": self._rng.bit_generator.state,  # keys as stored checkpoints have them
            "place": asdict(self._position),
            "known": self._solved and [self._solved.formulas, self._solved.vectors],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._store.restore(state["store"])
        self._tracker.restore(state["ledger"])
        self._tracker.snapshots = state["snapshots"]
        restore_training(self._policy, self._optimizer, state)
        self._curriculum.restore(state["curriculum"])
        self._rng.bit_generator.state = state["dice"]
        self._position = _Position(**state["place"])
        if state["known"]:
            self._solved = SolvedTemplates(state["known"][0], state["known"][1].to(self._device))
