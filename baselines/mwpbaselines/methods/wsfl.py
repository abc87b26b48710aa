"""WSFL (Wu and Nakayama, 2022): search for formulas first, then train on those that were found."""

from typing import Any

from mwpbaselines.backbones.assembly import Reader
from mwpbaselines.inputs import Examples
from mwpbaselines.methods.searching import Searching
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import set_up
from mwpbaselines.search.space import Space, unpadded
from mwpbaselines.search.wsfl.learner import Learner
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.store import Store
from mwpbaselines.settings import DecodeSettings
from mwpbaselines.training.labelled import Labelled
from mwpbench import RunContext


def search(examples: Examples, context: RunContext) -> bytes:
    """The search stage: return each template's formula, the finds and the policy's snapshots."""
    with set_up(context) as device:
        return pack(Learner(examples, context, device).run())


class Wsfl(Searching, Labelled):
    """The search is a stage, so that all the backbones of a fold and seed share one."""

    def __init__(self, examples: Examples, context: RunContext) -> None:
        Searching.__init__(self, context)
        self._context, self._questions = context, [example.question for example in examples]
        self._space = space = Space(examples, context.settings)
        if context.settings["method.execute"] == "proposed":
            context.substitutes["search"] = "every neighbour is executed as it is proposed"
        found = unpack(context.workspace.stage("search", lambda: search(examples, context)))
        store = Store(examples, space)
        store.restore(found["store"])
        self.ledger.restore(found["ledger"])
        self.snapshots.restore(found["snapshots"])
        if not store.labelled.any():
            raise self.found_nothing(examples)
        encoded: list[list[list[int]]] = [[] for _ in examples]
        for members, formula in zip(store.members, store.formulas, strict=True):
            for row in members[store.labelled[members]]:
                encoded[row] = [[symbol] for symbol in unpadded(formula)]
        Labelled.__init__(self, encoded, space.symbols)

    def state(self) -> dict[str, Any]:
        return {"seconds": self.ledger.seconds}

    def restore(self, state: dict[str, Any]) -> None:
        self.ledger.seconds = state["seconds"]

    def snapshot_model(self, trained: Reader) -> tuple[Reader, DecodeSettings]:
        """The policy: the backbone starts to learn only after the search."""
        policy, _ = new_policy(self._questions, self.symbols, self._context)
        policy.model.to(trained.model.device)
        return policy, DecodeSettings(beam=1, max_symbols=self._space.width, grammar=True)
