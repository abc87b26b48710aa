"""The function behind `mwpbench compare`."""

from pathlib import Path
from typing import Any

import numpy as np

from mwpbench.comparison.systems import System, from_file, from_records, is_file
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.records.finding import Scope
from mwpbench.stats.alternatives import nadeau_bengio
from mwpbench.stats.choice import AUTO, NOTES, Side, check_test, run_test
from mwpbench.stats.variance import numbered_groups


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
) -> dict[str, Any]:
    """Test the difference between two systems on the same problems. `delta` is first less second.

    Each is a predictions file, a run's folder, a sweep's folder that has one cell, or a cell
    written as `results:gts+leap method.alpha=0`. Nothing is adjusted for other comparisons.

    Args:
        dataset: What two files answer. With `preset` and `split`, it picks among a sweep's tables.
        fold: Compare on this fold alone.
        metric: By default, the dataset's headline one.
        test: By default the crossed t-test, or McNemar's where a side has one seed.
    """
    check_test(test)
    one, two = _systems(
        first, second, Scope(None if dataset is None else str(dataset), preset, split, fold)
    )
    same_data = (
        len({(system.own_data or system.dataset, system.split) for system in (one, two)}) == 1
    )
    if not same_data or one.problems != two.problems:
        raise MwpbenchError(
            f"the two were not scored on the same problems:\n  {_scored(one)}\n  {_scored(two)}"
            + "\nTo compare them on a fold that both have, pass --fold." * same_data
        )
    metric = metric or one.headline
    if metric not in one.outcomes.keys() & two.outcomes.keys():
        raise unknown("metric", metric, one.outcomes.keys() & two.outcomes.keys())

    order = sorted(one.problems)
    sides = [Side(np.hstack([s.outcomes[metric][at] for at in order]), s.seeds) for s in (one, two)]
    groups = numbered_groups([problem for at in order for problem in one.problems[at]])
    folds = None
    if len(order) == one.folds_total > 1:
        folds = np.repeat(order, [len(one.problems[at]) for at in order])
    result = run_test(test, sides[0], sides[1], groups, folds)
    described = [
        {
            "title": system.title,
            "value": float(side.outcomes.mean()),
            "seeds": len(system.seeds),
            "missing": system.missing,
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
        "test": result.test,
        "delta": result.delta,
        "ci": list(result.ci),
        "p": result.p,
        "detectable": result.detectable,
        "p_nadeau_bengio": (
            None if folds is None else nadeau_bengio(sides[0].outcomes, sides[1].outcomes, folds).p
        ),
        "note": NOTES[result.test],
    }


def _systems(first: str | Path, second: str | Path, scope: Scope) -> tuple[System, System]:
    """A file is read as answering the problems of the other side, if that is from records."""
    recorded = {name: from_records(name, scope) for name in (first, second) if not is_file(name)}
    dataset, split, fold = scope.dataset, scope.split, scope.fold
    for system in recorded.values():
        dataset, split = dataset or system.dataset, system.split
        fold = next(iter(system.problems)) if len(system.problems) == 1 else None
    if dataset is None:
        raise MwpbenchError("to compare two files, say which dataset they answer with --dataset")
    one, two = (
        recorded.get(name) or from_file(Path(name), dataset, split, fold)
        for name in (first, second)
    )
    return one, two


def _scored(system: System) -> str:
    folds = ", ".join(map(str, sorted(system.problems)))
    which = system.own_data or f"folds {folds}"
    return f"{system.title}: the {system.split} split of {system.dataset}, {which}"
