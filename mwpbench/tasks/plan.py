"""Expanding a grid and its overrides into runs. Mistakes are refused here, before any starts."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from mwpbench.config.cell import KNOWLEDGE, PARSER, TRAIN_FILE, Cell, check_limits, typed
from mwpbench.config.components import CELL_AXES, default_components, load_component
from mwpbench.config.discovery import config_files, import_target
from mwpbench.config.grid import Axes, read_grid
from mwpbench.config.overrides import MAX_RUNS
from mwpbench.config.yaml_file import config_path
from mwpbench.data.catalog import DATASETS, find_dataset
from mwpbench.data.corpus import Corpus
from mwpbench.data.dataset import Dataset
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.parses import installed_parser
from mwpbench.data.splits import check_fold
from mwpbench.errors import MwpbenchError, excerpt, unknown
from mwpbench.solver import Pinned
from mwpbench.tabular.renaming import Renaming
from mwpbench.tasks.spec import RunSpec

_Cells = list[tuple[Cell, Dataset]]

# It is no setting of a run, whose id has the problems that were read rather than how they were.
COLUMNS = "dataset.columns"
_DEFAULTS: Axes = {
    "dataset": ["toy"],
    "preset": ["small"],
    "fold": ["all"],
    "seed": [0],
    COLUMNS: [None],
}


def plan(grid: str | Path | None, overrides: Mapping[str, Any]) -> list[RunSpec]:
    """List a grid's distinct runs, seed by seed, so that an interrupted sweep has whole tables.

    An override, a value or a list of them, replaces the grid's axis of that key.
    """
    given = {
        key: list(value) if isinstance(value, list | tuple | range) else [value]
        for key, value in overrides.items()
    }
    path = None if grid is None else config_path("grid", grid)
    named = default_components()
    defaults = _DEFAULTS | {"backbone": [named.backbone], "method": [named.method]}
    blocks = [defaults | block | given for block in (read_grid(path) if path else [{}])]
    try:
        find = cache(find_dataset)  # so that a user's file is read once
        cells = [_cells(axes, find) for axes in blocks]
        _check_keys(blocks, [cell for block in cells for cell, _ in block])
        if sum(map(_size, blocks, cells)) > MAX_RUNS:
            raise MwpbenchError(f"a sweep is limited to {MAX_RUNS:,} runs")
        specs = {spec.id: spec for pair in zip(blocks, cells, strict=True) for spec in _runs(*pair)}
    except MwpbenchError as error:
        if path is None or Path(str(grid)).expanduser() != path:
            raise
        raise MwpbenchError(f"{path}{' with its overrides' if given else ''}: {error}") from None
    return sorted(specs.values(), key=lambda spec: spec.seed)


def plan_one(overrides: Mapping[str, Any]) -> RunSpec:
    """The one run that these settings make, by default on fold 0."""
    specs = plan(None, {"fold": 0, **overrides})
    if len(specs) > 1:
        raise MwpbenchError(f"these settings make {len(specs)} runs, and several runs are a sweep")
    return specs[0]


def _cells(axes: Axes, find: Callable[[str, Renaming], Dataset]) -> _Cells:
    for key, values in axes.items():
        if not values:
            raise MwpbenchError(f"{key} has no values")
    datasets, *others = (_names(key, axes) for key in CELL_AXES)
    renaming = _renaming(axes)
    found = [find(name, renaming) for name in datasets]
    if not any(axes.get(TRAIN_FILE, [])):  # else it is checked when that file is read
        renamed = {role for d in found if d.contents for role in d.contents.renamed}
        renaming.check_found(renamed, ", ".join(datasets))
    return [
        (replace(Cell.named(dataset.key, *names), kind=dataset.kind), dataset)
        for dataset in found
        for names in itertools.product(*others)
    ]


def _renaming(axes: Axes) -> Renaming:
    """Read `dataset.columns`. The commas in `text=input,answer=target` do not make it an axis."""
    entries = axes[COLUMNS]
    return Renaming.parse(entries[0] if len(entries) == 1 else ",".join(map(str, entries)))


def _names(key: str, axes: Axes) -> list[str]:
    """The names on an axis. `all` leaves out a config whose required settings are not given."""
    if (values := axes[key]) == ["all"]:
        if key == "dataset":
            return list(DATASETS)
        return [n for n in config_files(key) if set(load_component(key, n).requires) <= set(axes)]
    return list(dict.fromkeys(typed(key, value, like="") for value in values))


def _check_keys(blocks: list[Axes], cells: list[Cell]) -> None:
    """Refuse a setting that none of the cells has."""
    known = {*_DEFAULTS, *CELL_AXES, *(key for cell in cells for key in cell.defaults)}
    for key in itertools.chain(*blocks):
        if key not in known:
            raise unknown("setting", key, known)


def _size(axes: Axes, cells: _Cells) -> int:
    others = math.prod(len(axes[key]) for key in axes if key not in (*CELL_AXES, COLUMNS))
    every_fold = axes["fold"] == ["all"]
    return others * sum(dataset.folds if every_fold else 1 for _, dataset in cells)


def _runs(axes: Axes, cells: _Cells) -> Iterator[RunSpec]:
    open_corpus = cache(Corpus.of)  # so that a user's file is hashed once
    open_knowledge = cache(KnowledgeSource.open)
    seeds = [_count("seed", value) for value in axes["seed"]]
    for cell, dataset in cells:
        keys = [key for key in axes if key in cell.defaults]
        for values in itertools.product(*(axes[key] for key in keys)):
            settings = cell.settings(dict(zip(keys, values, strict=True)))
            if not isinstance(settings[TRAIN_FILE], str | Path | None):
                raise MwpbenchError(
                    f"{TRAIN_FILE} should be a path, not {excerpt(settings[TRAIN_FILE])}"
                )
            corpus = open_corpus(dataset, settings[TRAIN_FILE], _renaming(axes))
            settings[TRAIN_FILE] = corpus.train_file and str(corpus.train_file.path)
            corpus = replace(corpus, parsed=_wants_parses(settings, corpus))
            knowledge = open_knowledge(
                settings.get(KNOWLEDGE, "none"), dataset.key, dataset.language
            )
            pinned = _pinned(cell, settings, dataset.language)
            given = {key: settings[key] for key in pinned}
            settings |= {key: pin.value for key, pin in pinned.items()}
            for fold, seed in itertools.product(_folds(axes["fold"], corpus), seeds):
                spec = RunSpec(cell, corpus, settings, fold, seed, knowledge, pinned, given)
                _check_trainable(spec)
                yield spec


def _pinned(cell: Cell, settings: Mapping[str, Any], language: str) -> dict[str, Pinned]:
    """Fix the models and files that the settings name to their present versions."""
    for layer in cell.layers:
        if missing := [key for key in layer.requires if settings.get(key) is None]:
            raise MwpbenchError(f"{layer.title} needs a value for {missing[0]}")
    found = {key: import_target(target)(settings, language) for key, target in cell.pins.items()}
    return {key: pinned for key, pinned in found.items() if pinned}


def _check_trainable(spec: RunSpec) -> None:
    dataset = spec.corpus.dataset
    if not spec.reads_training:
        return
    if dataset.contents and "train" not in dataset.parts:
        cause = (
            "all its problems share a template"
            if dataset.contents.seeded
            else "no 'split' is train"
        )
        raise MwpbenchError(f"{dataset.name} leaves nothing to train on: {cause}")
    needs_equations = spec.supervision in ("equations", "annotations")
    if dataset.contents and needs_equations and not dataset.contents.has_equations:
        raise MwpbenchError(
            "\n".join(
                [
                    f"{spec.cell.method.title} learns from equations, but the training problems of "
                    f"{dataset.name} have only answers and no usable 'equation'.",
                    *dataset.notes[1:],
                    "Use an answer-only method, such as "
                    f"method={default_components().labelling_method}, or make equations with "
                    "`mwpbench label`.",
                ]
            )
        )


def _wants_parses(settings: Mapping[str, Any], corpus: Corpus) -> bool:
    if settings.get(PARSER) == "auto":
        return installed_parser(corpus.dataset.language) is not None
    return settings.get(PARSER) == "spacy"


def _folds(values: list[Any], corpus: Corpus) -> list[int]:
    if values == ["all"]:
        return list(range(corpus.dataset.folds))
    folds = [_count("fold", value) for value in values]
    for fold in folds:
        check_fold(corpus.dataset, fold)
    return folds


def _count(key: str, value: Any) -> int:
    check_limits(key, typed(key, value, like=0), {"min": 0, "max": 2**32 - 1})
    return value
