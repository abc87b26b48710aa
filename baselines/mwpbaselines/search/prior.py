"""How likely each candidate is before any network has read the text, learned from the answers.

A right formula recurs with other numbers, and an accident does not. So a candidate's probability is
its frequency among the problems with *other* numbers, estimated by expectation-maximisation. Three
counts refine the cost in turn, each falling back on the one before where it has seen little.
"""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.special import gammaln

from mwpbaselines.inputs import Array, Examples, Symbols
from mwpbaselines.search.candidates import Candidates
from mwpbaselines.search.space import template_of

# An operator and its leaf make about twenty times as many formulas.
NATS_PER_COST = 3.0
_ROUNDS = 12


class _Count:
    """Smoothed frequencies of outcomes by context. The fallback counts as `smoothing` problems."""

    def __init__(self, groups: Array, contexts: Array, outcomes: Array, smoothing: float) -> None:
        """`groups` are equal for the candidates of problems with the same numbers and answer."""
        self._in_context = contexts, _numbered(contexts, groups)
        self._in_outcome = _numbered(contexts, outcomes), _numbered(contexts, outcomes, groups)
        self._smoothing = smoothing

    def refine(self, fallback: Array, shares: Array, spread: Array | float = 1) -> Array:
        """Estimate probabilities from other groups. An outcome has `spread` candidates."""

        def of_others(everyone: Array, group: Array) -> Array:
            counted = np.bincount(everyone, shares)[everyone] - np.bincount(group, shares)[group]
            return counted.clip(min=0)

        seen, total = of_others(*self._in_outcome), of_others(*self._in_context)
        return (seen / spread + self._smoothing * fallback) / (total + self._smoothing)


def learn_prior(candidates: Candidates, examples: Examples, symbols: Symbols) -> Array:
    """Estimate each candidate's prior log-probability by expectation-maximisation."""
    questions = [example.question for example in examples]
    groups = _labels((*sorted(e.question.numbers), e.answer) for e in examples)[candidates.owners]
    owners, residues = candidates.owners, candidates.residues
    counts = np.array([len(question.numbers) for question in questions])
    shapes, used = _shapes(candidates.formulas, symbols.first_slot)
    placings = np.exp(gammaln(counts[owners] + 1) - gammaln(counts[owners] - used + 1))
    kinds = _labels(tuple(numeral.kind for numeral in q.numerals) for q in questions)
    by_shape = _Count(groups, counts[owners], shapes, smoothing=100)
    by_kinds = _Count(groups, kinds[owners], residues, smoothing=50)
    by_text = _Count(groups, _labels(map(template_of, questions))[owners], residues, smoothing=0.5)
    prior = by_cost = np.exp(-NATS_PER_COST * candidates.costs).clip(min=1e-200)
    for _ in range(_ROUNDS):
        shares = prior / np.bincount(owners, prior)[owners]
        prior = by_shape.refine(by_cost, shares, placings)
        prior = by_text.refine(by_kinds.refine(prior, shares), shares)
    return np.log(prior)


def _shapes(formulas: Array, first_slot: int) -> tuple[Array, Array]:
    """Label the formulas by shape, ignoring which numbers they use, and count those numbers."""
    blanked, used = np.empty_like(formulas), np.zeros(len(formulas), np.int64)
    for at, column in enumerate(formulas.T):
        first = (formulas[:, : at + 1] == column[:, None]).argmax(1)
        blanked[:, at] = np.where(column < first_slot, column, first_slot + first)
        used += (column >= first_slot) & (first == at)
    return _numbered(*blanked.T), used


def _numbered(*columns: Array) -> Array:
    """Number the distinct rows of these columns from 0, and return each row's number."""
    order = np.lexsort(columns)
    is_new = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    labels = np.zeros(len(order), np.int64)
    labels[order[1:]] = np.cumsum(is_new)
    return labels


def _labels(keys: Iterable[Hashable]) -> Array:
    known: dict[Hashable, int] = {}
    return np.array([known.setdefault(key, len(known)) for key in keys])
