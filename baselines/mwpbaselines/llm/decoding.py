"""Having a local model write, token by token: in batches where that is exact, and else alone."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import torch
import transformers
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from mwpbaselines.llm.sharing import SharedStart


class Writing(Protocol):
    """A reply that is being written."""

    prompt: list[int]
    tokens: list[int]
    is_done: bool

    def extend(self, logits: Tensor) -> None:
        """Add the next token, given its scores [vocabulary]."""


def can_batch(model: Any) -> bool:
    """Whether a model is a plain transformer, which a padded prompt cannot disturb."""
    takes = inspect.signature(model.forward).parameters
    if not {"cache", "position_ids", "logits_to_keep"} <= takes.keys():
        return False
    layers = DynamicCache(config=model.config).layers
    is_plain = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
    return is_plain and len(layers) == model.config.get_text_config().num_hidden_layers


@torch.no_grad()
def write_alone(model: Any, writing: Writing) -> None:
    """Write one reply with `generate`, which knows the state of any model, such as Mamba's."""

    def force_our_token(tokens: Tensor, scores: Tensor) -> Tensor:
        writing.extend(scores[0])
        forced = torch.full_like(scores, -torch.inf)
        forced[0, writing.tokens[-1]] = 0
        return forced

    def is_done(tokens: Tensor, scores: Tensor, **_: object) -> Tensor:
        return torch.tensor([writing.is_done], device=tokens.device)

    model.generation_config = transformers.GenerationConfig()  # without penalties of its own
    prompt = torch.tensor([writing.prompt], device=model.device)
    model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=2**30,
        logits_processor=transformers.LogitsProcessorList([force_our_token]),
        stopping_criteria=transformers.StoppingCriteriaList([is_done]),
    )


@torch.no_grad()
def write_together(model: Any, batch: Sequence[Writing], start: SharedStart) -> Iterator[int]:
    """Write a batch of replies, and yield each one's place as it ends.

    This is not left to `generate`, which keeps a finished reply in its batch until the longest
    ends, and whose samples depend on the rest of the batch.
    """
    shared = start.length_in([writing.prompt for writing in batch])
    prompts = [writing.prompt[shared:] for writing in batch]
    width = max(map(len, prompts))
    tokens = torch.tensor([[0] * (width - len(p)) + p for p in prompts], device=model.device)
    padding = tokens.new_tensor([width - len(prompt) for prompt in prompts])
    mask = (torch.arange(width, device=model.device) >= padding[:, None]).long()
    cache = None
    live = list(range(len(batch)))
    while live:
        output = start.step(shared, tokens, mask, cache)
        cache = output.cache
        for place, logits in zip(live, output.logits[:, -1].float(), strict=True):
            batch[place].extend(logits)
            if batch[place].is_done:
                yield place
        going_on = [row for row, place in enumerate(live) if not batch[place].is_done]
        if len(going_on) < len(live):
            live = [live[row] for row in going_on]
            kept = mask.new_tensor(going_on)
            mask = mask[kept]
            cache.reorder_cache(kept)
        tokens = mask.new_tensor([batch[place].tokens[-1:] for place in live])
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)
