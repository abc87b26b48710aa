"""Copies of a model in training. They meet the test questions only when training is over."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch import nn

from mwpbaselines.backbones.assembly import Reader
from mwpbaselines.search.ledger import Ledger
from mwpbaselines.settings import DecodeSettings
from mwpbench import Question, Snapshot


class Snapshots:
    """They are kept in half precision."""

    def __init__(self) -> None:
        self._taken: list[dict[str, Any]] = []

    @property
    def attempts(self) -> int | None:
        """At the last one."""
        return self._taken[-1]["attempts"] if self._taken else None

    def take(self, model: nn.Module, ledger: Ledger) -> None:
        weights = {name: value.cpu().half() for name, value in model.state_dict().items()}
        when = {"attempts": ledger.attempts, "seconds": ledger.seconds}
        self._taken.append({"weights": weights, **when})

    def replay(
        self, reader: Reader, questions: Sequence[Question], settings: DecodeSettings
    ) -> list[Snapshot]:
        earlier, replayed = replace(reader, model=copy.deepcopy(reader.model).eval()), []
        for taken in self._taken:
            earlier.model.load_state_dict(taken["weights"])
            predictions = earlier.predictions(earlier.decode(questions, settings))
            replayed.append(
                Snapshot(
                    predictions=predictions, attempts=taken["attempts"], seconds=taken["seconds"]
                )
            )
        return replayed

    def state(self) -> list[dict[str, Any]]:
        return self._taken

    def restore(self, state: list[dict[str, Any]]) -> None:
        self._taken = state
