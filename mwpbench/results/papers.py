"""What papers claim, as the files in a `claims/` folder state it."""

import math
from typing import Any

import msgspec

# What every report can measure, each with words for it. `{}` is the method.
MEASURES = {
    "score": "the score of {}",
    "policy": "the score of the policy of {}",
    "solved": "the share of training problems solved by {}",
}


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One side of a claim: something that is measured on the runs of a method."""

    method: str
    measure: str = "score"  # one of MEASURES, or a number in one of the method's analyses
    about: str | None = None  # words for the latter, with `{}` for the method
    # What its runs must have, by dotted name: its changes to the paper's own settings, and any
    # of those settings without which the claim would be another.
    settings: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.measure not in MEASURES and not self.about:
            raise ValueError(f"a measure other than {', '.join(MEASURES)} needs an `about`")


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """That `first` − `times` × `second` lies between `above` and `below`, in points."""

    text: str
    first: Term
    second: Term
    where: dict[str, list[str]]  # the datasets that it is made for, each with its backbones
    times: float = 1.0
    above: float = 0.0
    below: float = math.inf
    related: list[str] | None = None  # in place of its paper's

    @property
    def is_about_scores(self) -> bool:
        return self.first.measure == self.second.measure == "score"


class Paper(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    preset: str  # the one with its own settings
    claims: list[Claim]
    related: list[str] = []  # further datasets whose runs are shown beside its claims
