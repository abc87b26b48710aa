"""The findings that open a report, as a few plain sentences."""

from collections.abc import Iterator
from statistics import fmean

from mwpbench.report.blocks import Block, listed, percent, points
from mwpbench.report.effects import with_interval
from mwpbench.report.series import in_order
from mwpbench.report.tables import SUPERVISION, declared_notes
from mwpbench.results.boards import Board, CellRuns
from mwpbench.results.contrasts import Contrast, Contrasts
from mwpbench.results.effects import SHARED_SEARCH, Effect, MeanEffect
from mwpbench.stats.paired import ALPHA, holm

_HOW_TO_READ = (
    "Differences are in points of accuracy, with 95% intervals. One is called better or worse only "
    'if it is significant after Holm\'s correction over all of its kind; "may be" means that it is '
    "so only before. Published figures are for their papers' own settings and protocols."
)


def findings(boards: list[Board], contrasts: Contrasts) -> list[Block]:
    """A list of findings, and how to read it; nothing if no effect has an interval."""
    sentences = [
        *(_of_method(*judged) for judged in _judged(contrasts.methods)),
        *_order_of_methods(boards),
        *_largest(contrasts.supervision, "The best effect of answers alone against gold equations"),
        *_largest(contrasts.backbones, "The best effect of changing the backbone"),
    ]
    if not sentences:
        return []
    effects = (effect for contrast in contrasts.methods for effect in contrast.effects)
    caveat = [SHARED_SEARCH] if any(effect.leaves_out_a_search for effect in effects) else []
    return [tuple(sentences), _terms(boards), " ".join([_HOW_TO_READ, *caveat])]


def _terms(boards: list[Board]) -> str:
    """Say what the names in the findings are."""
    cells = [cell for board in boards for cell in board.main_cells if not cell.lacks_backbone]
    sentences = ["A solver is a backbone, which is its network, and a method, which trains it."]
    for supervision, words in SUPERVISION.items():
        own = [cell for cell in cells if cell.info.supervision == supervision]
        baselines = {cell.presentation.baselines.get("method") for cell in own}
        titles = [
            f"{title} (the baseline)" if name in baselines else title
            for name, title in in_order(own, "method").items()
        ]
        if titles:
            sentences.append(f"{words.capitalize()}: {listed(titles)}.")
    sentences += declared_notes(cells, "table")
    smaller = sorted({c.info.preset for c in cells if not c.presentation.has_published_sizes})
    if smaller:
        sentences.append(
            f"A preset sets the size of models and training. At {listed(smaller)} those are not "
            "the papers', so a gap from a published figure may come of that."
        )
    return " ".join(sentences)


def _judged(contrasts: list[Contrast]) -> Iterator[tuple[Contrast, MeanEffect, str]]:
    """Yield each contrast that has an interval, with its headline and a verdict in words."""
    tested = [(contrast, contrast.headline) for contrast in contrasts if contrast.headline]
    adjusted = holm([headline.comparison.p for _, headline in tested])
    for (contrast, headline), p in zip(tested, adjusted, strict=True):
        direction = "better" if headline.delta > 0 else "worse"
        if p <= ALPHA:
            verdict = f"is {direction} than"
        elif headline.comparison.p <= ALPHA:
            verdict = f"may be {direction} than"
        else:
            verdict = "shows no clear difference from"
        yield contrast, headline, f"{contrast.first} {verdict} {contrast.second}"


def _of_method(contrast: Contrast, headline: MeanEffect, verdict: str) -> str:
    sentence = f"{verdict}: {with_interval(headline)}, {_scope(headline)}."
    published = [effect for effect in contrast.effects if effect.published]
    if compared := [effect for effect in published if effect in headline.effects]:
        sentence += f" {_against_published(max(compared, key=lambda e: len(e.pairs)))}"
    return sentence


def _scope(headline: MeanEffect) -> str:
    """Where an effect was measured and, of a mean, how far its datasets lie apart."""
    least, *others = sorted(headline.effects, key=lambda effect: effect.delta)
    if not others:
        return f"on {least.dataset} ({least.breadth}) at {least.conditions}"
    first, last = (f"{points(effect.delta)} on {effect.dataset}" for effect in (least, others[-1]))
    count = len(headline.effects)
    return f"the mean of {count} datasets at {least.conditions}, from {first} to {last}"


def _against_published(effect: Effect) -> str:
    assert effect.published, "only an effect that a paper reports is set against it"
    value, ours = effect.published
    sentence = f"On {effect.dataset} the published difference is {points(value)}"
    count = len(ours.pairs)
    which = f"the paper's {count} backbones" if count > 1 else ours.pairs[0][0].info.titles.backbone
    sentence += f", and ours with {which} is {with_interval(ours)}"
    if ours.comparison and not ours.comparison.ci[0] <= value <= ours.comparison.ci[1]:
        sentence += ", which excludes it"
    return f"{sentence}."


def _largest(contrasts: list[Contrast], subject: str) -> Iterator[str]:
    """Yield a sentence on the contrast with the highest effect, if there is any."""
    judged = list(_judged(contrasts))
    tested = [entry for entry in judged if not entry[1].is_of_validation] or judged
    if tested:
        _, headline, verdict = max(tested, key=lambda entry: entry[1].delta)
        yield f"{subject}: {verdict}, {with_interval(headline)}, {_scope(headline)}."


def _order_of_methods(boards: list[Board]) -> Iterator[str]:
    """Yield a sentence that ranks the answer-only methods on each board with more than two."""
    orders = []
    for board in boards:
        by_method = _answer_only_cells(board)
        if len(by_method) <= 2 or board.info.limit:
            continue
        shared = sorted(set.intersection(*map(set, by_method.values())))
        if not shared:
            continue
        scores = {
            method: fmean(cells[name].outcomes(board.info.metric).mean() for name in shared)
            for method, cells in by_method.items()
        }
        ranked = sorted(scores, key=lambda method: -scores[method])
        order = ", ".join(f"{method} {percent(scores[method])}" for method in ranked)
        backbones = f"{len(shared)} backbones" if len(shared) > 1 else shared[0]
        orders.append(f"On {board.title}, with {backbones}: {order}.")
    if orders:
        opening = "From answers alone, these are the mean scores over the backbones that all have."
        yield " ".join([opening, *orders])


def _answer_only_cells(board: Board) -> dict[str, dict[str, CellRuns]]:
    """A board's complete answer-only cells, by the title of the method and then of the backbone."""
    by_method: dict[str, dict[str, CellRuns]] = {}
    for cell in board.default_cells:
        if cell.complete and cell.info.supervision == "answers" and not cell.lacks_backbone:
            titles = cell.info.titles
            by_method.setdefault(titles.method, {})[titles.backbone] = cell
    return by_method
