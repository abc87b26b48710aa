"""What papers claim, as the files of the config group `claims` state it."""

import itertools
import math
import re
from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import msgspec

from mwpbench.config.components import NO_BACKBONE
from mwpbench.config.discovery import config_files
from mwpbench.config.yaml_file import read_yaml
from mwpbench.data.catalog import DATASETS
from mwpbench.errors import MwpbenchError, unknown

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
            paper = msgspec.convert(read_yaml(path, "list of claims"), Paper, strict=False)
        except msgspec.ValidationError as error:
            raise MwpbenchError(f"{path}: {error}".replace("`$.", "`")) from None
        try:
            _check_names(paper)
        except MwpbenchError as error:
            raise MwpbenchError(f"{path}: {error}") from None
        papers.append(paper)
    return papers


def _check_names(paper: Paper) -> None:
    """Refuse a misspelt name, with which a claim would stay "not tested" for ever."""
    _check_name("preset", paper.preset, config_files("preset"))
    for claim in paper.claims:
        for term in claim.first, claim.second:
            _check_name("method", term.method, config_files("method"))
        for dataset in *claim.where, *(claim.related or ()), *paper.related:
            if not re.search(r"[./]", dataset):  # a user's own goes by its file's name
                _check_name("dataset", dataset, DATASETS)
        for backbone in itertools.chain(*claim.where.values()):
            _check_name("backbone", backbone, [*config_files("backbone"), NO_BACKBONE.name])


def _check_name(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise unknown(kind, name, known)
