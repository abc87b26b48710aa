"""What papers claim, as the files of the config group `claims` state it."""

import math
from typing import Any, Literal, TypeAlias

import msgspec

from mwpbench.config.discovery import config_files
from mwpbench.config.yaml_file import read_yaml
from mwpbench.errors import MwpbenchError

# A cell's score, its policy's, the share of the training problems that its search solved, its
# ordered Precision@50, and the best of that among the rival rankings.
Measure: TypeAlias = Literal["score", "policy", "solved", "precision", "rival-precision"]


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One side of a claim: something that is measured on the runs of a method."""

    method: str
    measure: Measure = "score"
    settings: dict[str, Any] = {}  # what it changes from the paper's own, by dotted name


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


class Paper(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    preset: str  # the one with its own settings
    claims: list[Claim]
    related: list[str] = []  # further datasets whose runs are shown beside its claims


def load_papers() -> list[Paper]:
    papers = []
    for path in config_files("claims").values():
        try:
            papers.append(msgspec.convert(read_yaml(path, "list of claims"), Paper, strict=False))
        except msgspec.ValidationError as error:
            raise MwpbenchError(f"{path}: {error}".replace("`$.", "`")) from None
    return papers
