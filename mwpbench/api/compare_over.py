"""`mwpbench compare` for names with `all`: an effect over backbones or methods, and datasets."""

from statistics import fmean
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.results.effects import SHARED_SEARCH, Effect, MeanEffect, separate_test_sets
from mwpbench.results.standings import caveats
from mwpbench.stats.choice import NEEDS_SEEDS, NO_TEST, NOTES
from mwpbench.stats.effects import seeds_to_detect, uncertainty_of_mean
from mwpbench.stats.paired import CROSSED_T, Comparison

NEEDS_SEED_NOISE = "--detect needs two seeds of a trained cell, to know how much seeds differ"


def compare_effects(effects: list[Effect], detect: float | None) -> dict[str, Any]:
    """Describe one dataset's effect, or the mean of several with each under `datasets`."""
    counted = separate_test_sets(effects) or effects
    found = _described(counted, MeanEffect(counted).comparison if counted[0].comparison else None)
    if len(effects) > 1:
        found["datasets"] = [
            _described([effect], effect.comparison) | {"in_mean": effect in counted}
            for effect in effects
        ]
    if detect is not None:
        found["seeds_needed"] = _seeds_needed(counted, detect / 100)
    return found


def _described(effects: list[Effect], comparison: Comparison | None) -> dict[str, Any]:
    """The result for the mean of these effects, with the keys of any other comparison."""
    delta = fmean(effect.delta for effect in effects)
    shown = comparison or Comparison(NO_TEST, delta, (-1.0, 1.0), p=1.0, detectable=1.0)
    groups = [effect.systems.groups for effect in effects]
    sizes = [effect.systems.differences.shape[1] for effect in effects]
    units = (
        size if own is None else int(own.max()) + 1 for own, size in zip(groups, sizes, strict=True)
    )
    over = effects[0].over
    names = (getattr(pair[0].info, over) for effect in effects for pair in effect.pairs)
    published = effects[0].published if len(effects) == 1 else None
    return {
        "first": _side(effects, 0),
        "second": _side(effects, 1),
        "dataset": ", ".join(effect.board.info.dataset for effect in effects),
        "metric": ", ".join(dict.fromkeys(effect.metric for effect in effects)),
        "problems": sum(sizes),
        "groups": None if all(own is None for own in groups) else sum(units),
        f"{over}s": list(dict.fromkeys(names)),
        "test": shown.test,
        "delta": shown.delta,
        "ci": list(shown.ci),
        "p": shown.p,
        "detectable": shown.detectable,
        "p_nadeau_bengio": None,
        "published": published and _published(*published),
        "note": _note(effects) if comparison else NEEDS_SEEDS,
    }


def _side(effects: list[Effect], side: int) -> dict[str, Any]:
    over = effects[0].over
    cell = effects[0].pairs[0][side]
    title = cell.info.titles.method if over == "backbone" else cell.info.titles.backbone
    variant = f" ({cell.variant})" if cell.variant and not cell.tuning_trials else ""
    where = "; ".join(effect.boards[side].title for effect in effects)
    if effects[0].fold is not None:
        where += f"; fold {effects[0].fold}"
    means = (fmean(pair[side].mean() for pair in effect.systems.pairs) for effect in effects)
    cells = [(effect.boards[side], pair[side]) for effect in effects for pair in effect.pairs]
    return {
        "title": f"{title}{variant}, over {over}s [{where}]",
        "value": fmean(means),
        "seeds": min(len(pair[side]) for effect in effects for pair in effect.systems.pairs),
        "missing": 0,
        "caveats": [f"{own.title}: {why}" for board, own in cells for why in caveats(board, own)],
    }


def _published(value: float, ours: Effect) -> dict[str, Any]:
    """The papers' effect, and ours over the same backbones or methods."""
    return {
        "delta": value,
        f"{ours.over}s": [getattr(first.info, ours.over) for first, _ in ours.pairs],
        "our_delta": ours.delta,
        "our_ci": ours.comparison and list(ours.comparison.ci),
    }


def _note(effects: list[Effect]) -> str:
    over = effects[0].over
    sentences = [NOTES[CROSSED_T]]
    if any(len(effect.pairs) > 1 for effect in effects):
        sentences = [f"The test takes both the {over}s and the problems as samples."]
    if single := [effect.dataset for effect in effects if len(effect.pairs) == 1]:
        sentences.append(f"On {', '.join(single)} it is about one {over} alone.")
    if len(effects) > 1:
        sentences.append("The mean is plain, and counts datasets with the same problems once.")
    if any(effect.leaves_out_a_search for effect in effects):
        sentences.append(SHARED_SEARCH)
    return " ".join(sentences)


def _seeds_needed(effects: list[Effect], difference: float) -> int | None:
    if lacking := [e for e in effects if not (e.comparison and e.systems.knows_seed_noise)]:
        raise MwpbenchError(f"{lacking[0].board.title}: {NEEDS_SEED_NOISE}")
    return seeds_to_detect(
        difference,
        lambda seeds: uncertainty_of_mean([e.systems.uncertainty_with(seeds) for e in effects]),
    )
