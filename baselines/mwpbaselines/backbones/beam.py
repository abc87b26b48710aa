"""Beam search with any head, over all the problems of a batch at once."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mwpbaselines.backbones.heads.base import Head
from mwpbaselines.backbones.interface import Memory, OperatorHook
from mwpbaselines.inputs import END
from mwpbaselines.settings.neural import DecodeSettings


@dataclass(frozen=True)
class Decoded:
    """The best expression found for each problem of a batch."""

    symbols: Tensor  # [B, T] in pre-order, padded with END, and all END where nothing finished
    scores: Tensor  # [B] summed log-probabilities, and -inf where nothing finished

    def or_better(self, other: "Decoded") -> "Decoded":
        """Take the other's expression wherever it scores strictly higher."""
        better = other.scores > self.scores
        symbols = torch.where(better[:, None], other.symbols, self.symbols)
        return Decoded(symbols, torch.where(better, other.scores, self.scores))


@torch.no_grad()
def beam_search(
    head: Head[Any], memory: Memory, settings: DecodeSettings, hook: OperatorHook | None = None
) -> Decoded:
    """Find each problem's best finished expression, with no length normalisation.

    Scores only fall, so a hypothesis below a finished one is dropped at once. That leaves the
    winner as it would be if finished hypotheses kept their places in the beam.
    """
    problems, width = len(memory.states), settings.beam
    rows = torch.arange(problems, device=memory.states.device)
    written = rows.new_full((problems, settings.max_symbols + 1), END)
    best = Decoded(written.clone(), memory.root.new_full((problems,), -math.inf))
    state, scores = head.start(memory, rows), torch.zeros_like(best.scores)
    places = torch.zeros_like(rows)  # each live hypothesis's place in its problem's beam

    for position in range(head.most_steps(settings.max_symbols)):
        step = head.step(state, hook)
        size = step.logp.shape[1]
        totals = scores.new_full((problems, width, size), -math.inf)
        logp = head.grammatical(step.logp, written) if settings.grammar else step.logp
        totals[state.rows, places] = scores[:, None] + logp
        occupants = rows.new_zeros(problems, width)  # the hypothesis at each place of each beam
        occupants[state.rows, places] = torch.arange(len(places), device=rows.device)

        top, choices = totals.flatten(1).topk(width)
        problem, places = (top > best.scores[:, None]).nonzero(as_tuple=True)
        if not len(problem):
            break
        scores, choices = top[problem, places], choices[problem, places]
        parents, symbols = occupants[problem, choices // size], choices % size
        state = head.advance(state.select(parents), step.select(parents), symbols)
        written = written[parents]
        written[:, position] = symbols

        finished = torch.full_like(top, -math.inf)
        finished[problem, places] = scores.masked_fill(~state.done, -math.inf)
        occupants[problem, places] = torch.arange(len(places), device=rows.device)
        score, place = finished.max(1)
        winners = occupants[rows, place].clamp(max=len(places) - 1)
        best = best.or_better(Decoded(written[winners], score))

        live = (scores > best.scores[problem]).nonzero()[:, 0]
        if not len(live):
            break
        state, written = state.select(live), written[live]
        scores, places = scores[live], places[live]
    return Decoded(head.in_pre_order(best.symbols), best.scores)
