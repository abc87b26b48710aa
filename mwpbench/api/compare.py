"""The function behind `mwpbench compare`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.errors import MwpbenchError, unknown
from mwpbench.results.finding import Scope
from mwpbench.results.systems import System, from_file, from_records
from mwpbench.stats.alternatives import nadeau_bengio
from mwpbench.stats.choice import (
    AUTO,
    NEEDS_SEEDS,
    NOTES,
    ONE_SEED,
    check_test,
    run_test,
    usable_seeds,
)
from mwpbench.stats.paired import Comparison
from mwpbench.stats.variance import numbered_groups
from mwpbench.tabular.renaming import ColumnNames, Renaming

NO_TEST = "none"


def compare(
    first: str | Path,
    second: str | Path,
    *,
    dataset: str | Path | None = None,
    preset: str | None = None,
    split: str | None = None,
    fold: int | None = None,
    metric: str | None = None,
    test: str = AUTO,
    columns: ColumnNames = None,
) -> dict[str, Any]:
    """Test the difference between two systems on the same problems. `delta` = first − second.

    Each is a predictions file, a run's folder, a sweep's folder that has one cell, or a cell
    written as `results:backbone+method key=value`. Nothing is adjusted for other comparisons.

    Args:
        dataset: What two files answer. With `preset` and `split`, it picks among a sweep's tables.
        fold: Compare on this fold alone.
        metric: By default, the dataset's headline one.
        test: By default the crossed t-test, or McNemar's for two files. A trained side with one
            seed gets none: `test` is then "none", `p` is 1 and `ci` is -1 to 1.
        columns: Other names for the files' columns, as `score_file` takes them.
    """
    check_test(test)
    scope = Scope(None if dataset is None else str(dataset), preset, split, fold)
    renaming = Renaming.parse(columns)
    one, two = _systems(first, second, scope, renaming)
    renaming.check_found(one.renamed | two.renamed, f"{first} or {second}")
    same_data = len({(s.user_data or s.dataset, s.split) for s in (one, two)}) == 1
    if not same_data or one.problems != two.problems:
        raise MwpbenchError(
            f"the two were not scored on the same problems:\n  {_scored(one)}\n  {_scored(two)}"
            + "\nTo compare them on a fold that both have, pass --fold." * same_data
        )
    metric = metric or one.headline
    if metric not in (metrics := one.sides.keys() & two.sides.keys()):
        raise unknown("metric", metric, metrics)

    order = sorted(one.problems)
    sides = usable_seeds(test, one.sides[metric], two.sides[metric])
    groups = numbered_groups([problem for at in order for problem in one.problems[at]])
    folds = None
    if len(order) == one.folds_total > 1:
        folds = np.repeat(order, [len(one.problems[at]) for at in order])
    result = run_test(test, sides[0], sides[1], groups, folds)
    by_fold = None
    if result and folds is not None:
        by_fold = nadeau_bengio(sides[0].outcomes, sides[1].outcomes, folds)
    delta = float(sides[0].outcomes.mean() - sides[1].outcomes.mean())
    shown = result or Comparison(NO_TEST, delta, (-1.0, 1.0), p=1.0, detectable=1.0)
    one_seed = any(len(side.seeds) == 1 for side in sides)
    described = [
        {
            "title": system.title,
            "value": float(side.outcomes.mean()),
            "seeds": len(side.seeds),
            "missing": system.missing,
            "caveats": list(system.caveats),
        }
        for system, side in zip((one, two), sides, strict=True)
    ]
    return {
        "first": described[0],
        "second": described[1],
        "dataset": one.dataset,
        "metric": metric,
        "problems": sides[0].outcomes.shape[1],
        "groups": None if groups is None else int(groups.max()) + 1,
        "test": shown.test,
        "delta": shown.delta,
        "ci": list(shown.ci),
        "p": shown.p,
        "detectable": shown.detectable,
        "p_nadeau_bengio": by_fold and by_fold.p,
        "note": f"{NOTES[result.test]}{f' {ONE_SEED}' * one_seed}" if result else NEEDS_SEEDS,
    }


def _systems(
    first: str | Path, second: str | Path, scope: Scope, renaming: Renaming
) -> tuple[System, System]:
    """Load both sides. A file answers the other side's problems, if that is from records."""
    stored = (name for name in (first, second) if not os.path.isfile(name))  # noqa: PTH113
    recorded = {name: from_records(name, scope) for name in stored}
    dataset, split, fold = scope.dataset, scope.split, scope.fold
    for system in recorded.values():
        dataset, split = dataset or system.dataset, system.split
        fold = next(iter(system.problems)) if len(system.problems) == 1 else None
    if dataset is None:
        raise MwpbenchError("to compare two files, say which dataset they answer with --dataset")
    one, two = (
        recorded.get(name) or from_file(Path(name), dataset, split, fold, renaming)
        for name in (first, second)
    )
    return one, two


def _scored(system: System) -> str:
    folds = ", ".join(map(str, sorted(system.problems)))
    which = system.user_data or f"folds {folds}"
    return f"{system.title}: the {system.split} split of {system.dataset}, {which}"
