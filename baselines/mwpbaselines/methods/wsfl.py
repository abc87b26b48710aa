"""WSFL (Wu and Nakayama, 2022): search for formulas first, then train on those that were found."""

from collections.abc import Sequence
from typing import Any

from mwpbaselines.assembly import Reader
from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import ProblemTable
from mwpbaselines.devices import choose_device
from mwpbaselines.methods.labelled import Labelled
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import reproducible
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.search.snapshots import Snapshots
from mwpbaselines.search.space import Examples, Space, unpadded
from mwpbaselines.search.wsfl.learner import Learner
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.store import Store
from mwpbaselines.settings import DecodeSettings
from mwpbench import MwpbenchError, Question, RunContext, SearchLog


class Wsfl(Labelled):
    """The search is a stage, so that all the backbones of a fold and seed share one."""

    share_before_training = 0.4

    def __init__(self, examples: Examples, context: RunContext) -> None:
        self._context, self._questions = context, [example.question for example in examples]
        self._space = space = Space(examples, context.settings)
        if context.settings["method.execute"] == "proposed":
            context.substitutes["search"] = "every neighbour is executed as it is proposed"

        def search() -> bytes:
            with reproducible(context.seed, context.threads, choose_device(context.device)):
                return pack(Learner(examples, space, context, self.share_before_training).run())

        found = unpack(context.workspace.stage("search", search))
        store = Store(examples, space)
        self._ledger, self._snapshots = Ledger(context.settings["method.attempts"]), Snapshots()
        store.restore(found["store"])
        self._ledger.restore(found["ledger"])
        self._snapshots.restore(found["snapshots"])
        if not store.labelled.any():
            raise MwpbenchError(
                f"the search found no formula for any of the {len(examples)} training problems in "
                f"{self._ledger.attempts:,} attempts"
            )
        encoded: list[list[list[int]]] = [[] for _ in examples]
        for members, formula in zip(store.members, store.formulas, strict=True):
            for row in members[store.labelled[members]]:
                encoded[row] = [[symbol] for symbol in unpadded(formula)]
        super().__init__(encoded, space.symbols)

    def state(self) -> dict[str, Any]:
        return {"seconds": self._ledger.seconds}

    def restore(self, state: dict[str, Any]) -> None:
        self._ledger.seconds = state["seconds"]

    def after_training(self, model: Backbone, problems: ProblemTable) -> None:
        self._seconds = self._ledger.seconds

    def search_log(self, reader: Reader, questions: Sequence[Question]) -> SearchLog:
        """The snapshots are the policy's: the backbone starts to learn only after the search."""
        policy, _ = new_policy(self._questions, self.symbols, self._context)
        policy.model.to(reader.model.device)
        greedy = DecodeSettings(beam=1, max_symbols=self._space.width, grammar=True)
        return SearchLog(
            attempts=self._ledger.attempts,
            seconds=self._seconds,
            finds=self._ledger.finds(self.symbols),
            snapshots=self._snapshots.replay(policy, questions, greedy),
        )
