"""The model of `search.json`: what an answer-only method's search found, and when."""

from typing import Annotated

import msgspec
from msgspec.structs import astuple

from mwpbench.store.documents import Document, Model

MARKS = (50, 80)  # percentages of the training problems solved, at which a search is timed


class Timeline(Model, frozen=True, kw_only=True):
    """Columns with an entry for each of some moments in a search."""

    attempts: list[int]  # formulas executed so far
    seconds: list[float]

    def __post_init__(self) -> None:
        if not self.attempts or len(set(map(len, astuple(self)))) > 1:
            raise ValueError("its columns do not pair up")


class FindsTimeline(Timeline, frozen=True, kw_only=True):
    solved: list[int]  # problems with a formula that gives their answer
    solved_rightly: list[int]  # problems with a formula that is equivalent to the gold equation
    formulas: list[int]  # distinct formulas that give their answer
    judged: list[int]  # those whose problem has a gold equation that gives its answer
    right: list[int]  # those that are equivalent to it


class AccuracyTimeline(Timeline, frozen=True, kw_only=True):
    accuracy: list[float]  # on the scored problems


class Correction(Model, frozen=True, kw_only=True):
    """A training problem whose annotation misses its answer, with a formula that gives it."""

    id: str
    text: str
    answer: float
    annotation: str  # in infix, as is `found`
    value: float | None  # the annotation's
    found: str


class Search(Document, frozen=True, kw_only=True):
    problems: Annotated[int, msgspec.Meta(ge=1)]  # how many training problems there are
    flawed_annotations: int  # how many of their annotated equations miss the answer
    corrected: int  # for how many of those a formula was found
    finds: FindsTimeline
    tests: AccuracyTimeline
    reached: dict[str, list[float]]  # attempts and seconds by percent solved; empty if never
    corrections: list[Correction] = []  # the first few; they quote the dataset

    def __post_init__(self) -> None:
        if any(len(moment) not in (0, 2) for moment in self.reached.values()):
            raise ValueError("'reached' should hold attempts and seconds")
