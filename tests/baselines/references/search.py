"""Beam search, as the authors of GTS describe it."""

import torch


def beam_search(head, memory, width, limit):
    """Finished hypotheses keep their places and compete unchanged. For a batch of one."""
    beam = [(0.0, [], head.start(memory, torch.tensor([0])))]
    best = (-torch.inf, [])
    for _ in range(head.most_steps(limit)):
        grown = [entry for entry in beam if entry[2].done]
        for score, symbols, state in (entry for entry in beam if not entry[2].done):
            step = head.step(state)
            for logp, symbol in zip(*step.logp[0].topk(width), strict=True):
                if logp > -torch.inf:
                    after = head.advance(state, step, symbol[None])
                    grown.append((score + float(logp), [*symbols, int(symbol)], after))
        beam = sorted(grown, key=lambda entry: -entry[0])[:width]
        best = max([best, *(entry[:2] for entry in beam if entry[2].done)])
    return best
