"""WSFL's learning loop: search some templates, train the policy on all that was found, repeat."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from mwpbaselines.inputs import Examples, Targets
from mwpbaselines.packing import pack, unpack
from mwpbaselines.search.graph import GraphRules, Graphs, best_node
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.search.snapshots import Snapshots
from mwpbaselines.search.space import Space, unpadded
from mwpbaselines.search.wsfl.curriculum import Curriculum
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.settings import WsflSettings
from mwpbaselines.search.wsfl.store import Store
from mwpbaselines.search.wsfl.wave import Known, search_wave, starting_formulas
from mwpbaselines.training.loop import check_finite, restore_training, take_step, training_state
from mwpbench import RunContext

_ANNOTATION_TOLERANCE = 0.01
_NEW_IN_A_BATCH = 8
_SNAPSHOT_SPACING = 3  # each is taken after this many times the last one's attempts
_TEXTS_AT_ONCE = 256


@dataclass
class _Place:
    """Where the loop stands. A wave changes nothing until it is over, so one may be done again."""

    loop: int = 0
    wave: list[int] = field(default_factory=list)  # drawn, and not yet searched
    iterations_left: int | None = None  # in this loop; None before its first wave
    new: list[int] = field(default_factory=list)  # templates whose formula this loop changed
    updates_left: int = 0


class Learner:
    def __init__(self, examples: Examples, context: RunContext, device: torch.device) -> None:
        self._context, self._device = context, device
        self._space = space = Space(examples, context.settings)
        self._settings = settings = WsflSettings.of(context.settings)
        self._store = Store(examples, space)
        questions = [example.question for example in examples]
        reader, self._problems = new_policy(questions, space.symbols, context)
        self._policy = reader.model.to(self._device)
        self._optimizer = torch.optim.Adam(
            self._policy.parameters(), settings.policy_learning_rate, fused=True
        )
        self._curriculum = Curriculum(self._problems.lengths[self._store.firsts], settings.tries)
        self._ledger, self._snapshots = Ledger(settings.attempts), Snapshots()
        self._dice = np.random.default_rng(context.seed)
        self._place = _Place()
        self._known: Known | None = None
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
        """Until all is solved, the budget is spent, or searching again could find nothing new."""
        while True:
            if self._place.updates_left:
                self._train()
            if not self._place.wave and self._ledger.allowance > 0:
                solved = self._store.solved
                drawn = self._curriculum.draw(self._settings.searches, solved, self._dice)
                self._place.wave = drawn.tolist()
            if self._place.wave:
                self._search()
            elif self._place.iterations_left is None:
                break
            else:
                self._end_searching()
        if self._snapshots.attempts != self._ledger.attempts:
            self._snapshots.take(self._policy, self._ledger)
        self._log({"progress": 1.0})
        return self._findings()

    def _adopt_annotations(self, examples: Examples) -> None:
        """The pretraining filter: of those that can be written, each template's most accurate."""
        ledger, space = self._ledger, self._space
        for template, members in enumerate(self._store.members):
            written = dict.fromkeys(space.annotation(examples[row]) for row in members)
            formulas = [formula for formula in written if formula and len(formula) <= space.width]
            labelled = members[:0]
            for formula in formulas:
                if len(hits := self._store.offer(template, formula, _ANNOTATION_TOLERANCE)):
                    labelled = hits
            for example in labelled:
                ledger.record(example, unpadded(self._store.formulas[template]), after=0)
        if self._store.labelled.any():
            self._place.updates_left = self._settings.pretrain_updates

    @torch.no_grad()
    def _search(self) -> None:
        place, store, ledger = self._place, self._store, self._ledger
        chosen = np.array(place.wave)
        policy, templates = self._policy.eval(), store.templates(chosen)
        if place.iterations_left is None or not self._known:
            self._known = self._encode_solved()
        memory = policy(self._problems.batch(store.firsts[chosen], self._device))
        ended = np.full(len(chosen), np.inf)

        def after_round(graphs: Graphs) -> None:
            ended[(graphs.ended_at >= 0) & np.isinf(ended)] = ledger.seconds
            self._checkpoint()

        graphs = search_wave(
            policy,
            memory,
            templates,
            starting_formulas(policy, memory, templates, self._known),
            self._rules,
            after_round,
            nodes=self._settings.nodes,
            allowance=ledger.allowance,
        )
        for search, template in enumerate(place.wave):
            if (node := best_node(graphs, search)) is not None:
                formula = unpadded(graphs.formulas[search, node])
                labelled = store.offer(template, formula)
                place.new += [template] * bool(len(labelled))
                for example in labelled:
                    ledger.record(example, formula, graphs.ended_at[search], ended[search])
        ledger.attempts += int(graphs.attempts[0])

        # Further waves take the place of workers that are refilled until the first ones finish.
        if place.iterations_left is None:
            place.iterations_left = len(chosen) * int(graphs.iterations.max())
        place.iterations_left -= int(np.maximum(graphs.iterations, 1).sum())
        place.wave = []
        if place.iterations_left <= 0 or not self._settings.refill:
            self._end_searching()

    def _end_searching(self) -> None:
        place = self._place
        place.loop, place.iterations_left = place.loop + 1, None
        place.updates_left = self._settings.updates if place.new else 0
        if not place.updates_left:
            place.new = []
            self._log({})

    def _train(self) -> None:
        place, store, dice = self._place, self._store, self._dice
        policy, stored = self._policy.train(), np.flatnonzero(store.accuracy)
        while place.updates_left:
            self._checkpoint()
            drawn = dice.choice(stored, self._settings.policy_batch_size)
            newest = dice.permutation(np.array(place.new, dtype=np.int64))[:_NEW_IN_A_BATCH]
            chosen, counts = np.unique(np.append(drawn, newest), return_counts=True)
            weights = counts * np.sqrt(store.sizes[chosen]) * store.accuracy[chosen]
            batch = self._problems.batch(store.firsts[chosen], self._device)
            rows = np.arange(len(chosen))
            targets = Targets.of(store.formulas[chosen], rows, policy.symbols, self._device)
            loss = policy.loss(policy(batch), targets, batch.put(weights.astype(np.float32)))
            take_step(policy, self._optimizer, loss, clip_norm=0)
            place.updates_left -= 1
        check_finite(float(loss.detach()), f"loop {place.loop}", "method.policy_learning_rate")
        place.new = []
        self._curriculum.policy_changed()
        if self._ledger.attempts >= _SNAPSHOT_SPACING * (self._snapshots.attempts or 0):
            self._snapshots.take(policy, self._ledger)
        self._log({"loss": float(loss.detach())})

    def _encode_solved(self) -> Known | None:
        store = self._store
        solved = np.flatnonzero(store.solved)
        if not len(solved):
            return None
        parts = np.array_split(store.firsts[solved], -(-len(solved) // _TEXTS_AT_ONCE))
        vectors = [self._policy(self._problems.batch(ids, self._device)).root for ids in parts]
        return Known(store.formulas[solved], torch.cat(vectors))

    def _log(self, figures: dict[str, float]) -> None:
        ledger, settings = self._ledger, self._settings
        done = max(self._store.solved.mean(), ledger.attempts / max(1, settings.attempts))
        line = {"model": "policy", "loop": self._place.loop, "progress": done}
        self._context.log(line | figures | ledger.figures())

    def _findings(self) -> dict[str, Any]:
        return {
            "store": self._store.state(),
            "ledger": self._ledger.state(),
            "snapshots": self._snapshots.state(),
        }

    def _checkpoint(self) -> None:
        self._context.workspace.checkpoint(lambda: pack(self._state()))

    def _state(self) -> dict[str, Any]:
        return {
            **self._findings(),
            **training_state(self._policy, self._optimizer),
            "curriculum": self._curriculum.state(),
            "dice": self._dice.bit_generator.state,
            "place": asdict(self._place),
            "known": self._known and [self._known.formulas, self._known.vectors],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._store.restore(state["store"])
        self._ledger.restore(state["ledger"])
        self._snapshots.restore(state["snapshots"])
        restore_training(self._policy, self._optimizer, state)
        self._curriculum.restore(state["curriculum"])
        self._dice.bit_generator.state = state["dice"]
        self._place = _Place(**state["place"])
        if state["known"]:
            self._known = Known(state["known"][0], state["known"][1].to(self._device))
