"""WSFL (Wu and Nakayama, 2022): search for formulas first, then train on those that were found."""

from typing import Any

from mwpbaselines.backbones import Predictor
from mwpbaselines.inputs import Examples
from mwpbaselines.methods.answer_only import AnswerOnly
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import set_up
from mwpbaselines.search.space import SearchSpace, unpadded
from mwpbaselines.search.wsfl.loop import SearchLoop
from mwpbaselines.search.wsfl.policy import new_policy
from mwpbaselines.search.wsfl.store import TemplateStore
from mwpbaselines.settings.neural import DecodeSettings
from mwpbaselines.training.labelled import Labelled
from mwpbaselines.training.method import Method
from mwpbench import RunContext


def search(examples: Examples, context: RunContext) -> bytes:
    """The search stage: return each template's formula, the finds and the policy's snapshots."""
    with set_up(context) as device:
        return pack(SearchLoop(examples, context, device).run())


class Wsfl(AnswerOnly, Labelled):
    """Trains on the formulas that the search stage found, which all backbones can share."""

    def __init__(self, examples: Examples, context: RunContext) -> None:
        AnswerOnly.__init__(self, context)
        self._questions = [example.question for example in examples]
        self._space = space = SearchSpace(examples, context.settings)
        found = unpack(context.workspace.stage("search", lambda: search(examples, context)))
        store = TemplateStore(examples, space)
        store.restore(found["store"])
        self.tracker.restore(found["ledger"])
        self.tracker.snapshots = found["snapshots"]
        if not store.labelled.any():
            raise self.found_nothing(examples)
        encoded: list[list[list[int]]] = [[] for _ in examples]
        for members, formula in zip(store.members, store.formulas, strict=True):
            for row in members[store.labelled[members]]:
                encoded[row] = [[symbol] for symbol in unpadded(formula)]
        Labelled.__init__(self, encoded, space.symbols)

    def for_teacher(self) -> Method:
        return self

    def state(self) -> dict[str, Any]:
        return {"seconds": self.tracker.seconds}

    def restore(self, state: dict[str, Any]) -> None:
        self.tracker.seconds = state["seconds"]

    def snapshot_model(self, trained: Predictor) -> tuple[Predictor, DecodeSettings]:
        """Return the search's policy, since the backbone starts to learn only after the search."""
        policy, _ = new_policy(self._questions, self.symbols, self.context)
        policy.model.to(trained.model.device)
        return policy, DecodeSettings(beam=1, max_symbols=self._space.width, grammar=True)
