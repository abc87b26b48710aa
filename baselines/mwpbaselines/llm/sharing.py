"""Attending to the tokens that a run's prompts start with, such as its shots, without copying them.

Their keys and values are computed once. A batch's cache holds only what comes after them, and all
its rows look at the one copy, as in Hydragen (Juravsky et al., 2024).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache

_ATTENTION = "mwpbench_shared_start"
_WORTH_SHARING = 16  # tokens
_TRIED_ON = 8  # of the shared tokens, the last so many are computed again as a row's own
_QUERIES_AT_ONCE = 128  # so that their scores stay in a processor's cache
_ROUNDING = 0.05  # how far bfloat16 may move the logits, as a share of their spread


@dataclass
class _Recording:
    """Collects each layer's keys and values, [1, heads, tokens, width]."""

    layers: list[tuple[Tensor, Tensor]] = field(default_factory=list)
    has_plain_masks: bool = True  # which only hide keys, and add nothing to their scores


@dataclass
class _Pass:
    """What the layers need to know in one pass of a batch."""

    layers: list[tuple[Tensor, Tensor]]  # the shared keys and values of those still to come
    windows: list[int | None]  # how far back each of those sees, if it has a limit
    is_real: Tensor  # [rows, tokens] for the shared tokens and then the rows' own
    positions: Tensor  # the same


class SharedStart:
    """The tokens that most prompts start with. It has none if the model cannot share them."""

    @torch.no_grad()
    def __init__(self, model: Any, prompts: Sequence[list[int]]) -> None:
        self._model = model
        self._tokens: list[int] = []
        # What the middle half of the sorted prompts share. A few may have other shots.
        ordered = sorted(prompts)
        quarter = len(ordered) // 4
        common = _common_start([ordered[quarter], ordered[-1 - quarter]])
        if len(common) < _WORTH_SHARING or len(prompts) == 1 or not _use_our_attention(model):
            return
        tokens = torch.tensor([common], device=model.device)
        recording = _Recording()
        output = model(input_ids=tokens, use_cache=False, logits_to_keep=1, shared_start=recording)
        self._layers = recording.layers
        cache = DynamicCache(config=model.config)
        self._windows = [getattr(layer, "sliding_window", None) for layer in cache.layers]
        is_recorded = recording.has_plain_masks and len(self._layers) == len(self._windows)
        if is_recorded and self._reproduces(output.logits, tokens):
            self._tokens = common

    def length_in(self, prompts: Sequence[list[int]]) -> int:
        """How many of its tokens all these prompts start with. Each keeps one of its own."""
        return len(_common_start([self._tokens, *(prompt[:-1] for prompt in prompts)]))

    def step(self, shared: int, tokens: Tensor, mask: Tensor, cache: Any) -> Any:
        """Run the model on a batch's next `tokens`, which follow `shared` tokens and the `cache`.

        `mask` [rows, ·] is 0 on the padding of the cached and the next tokens, which comes first.
        """
        is_real = nn.functional.pad(mask, (shared, 0), value=1)
        positions = (is_real.cumsum(1) - 1).clamp(min=0)
        options = {}
        if shared:
            layers = [(keys[:, :, :shared], values[:, :, :shared]) for keys, values in self._layers]
            options["shared_start"] = _Pass(layers, list(self._windows), is_real.bool(), positions)
        return self._model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions[:, -tokens.shape[1] :],
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
            **options,
        )

    def _reproduces(self, logits: Tensor, tokens: Tensor) -> bool:
        """Whether sharing gives the logits that the model gave. Its attention may be unusual."""
        shared = tokens.shape[1] - _TRIED_ON
        own = tokens[:, shared:]
        mask = torch.ones_like(own)
        cache = self.step(shared, own[:, :-1], mask[:, :-1], None).cache
        again = self.step(shared, own[:, -1:], mask, cache).logits
        return bool((again.float() - logits.float()).std() <= _ROUNDING * logits.float().std())


def _common_start(prompts: Sequence[list[int]]) -> list[int]:
    columns = zip(*prompts, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def _use_our_attention(model: Any) -> bool:
    """Put `_attention` in the place of torch's, if that is what the model uses."""
    is_plain = model.config._attn_implementation in ("sdpa", _ATTENTION)
    if not is_plain or not model.is_backend_compatible() or _changes_with_length(model):
        return False
    AttentionInterface.register(_ATTENTION, _attention)
    AttentionMaskInterface.register(_ATTENTION, AttentionMaskInterface()["sdpa"])
    model.set_attn_implementation(_ATTENTION)
    return True


def _changes_with_length(model: Any) -> bool:
    """Whether a model attends otherwise in a long text, which no trial on its start would show."""
    config = model.config.get_text_config()
    if any(
        getattr(config, key, None) for key in ("attention_chunk_size", "attn_temperature_tuning")
    ):
        return True
    rotations = str(getattr(config, "rope_parameters", ""))  # one, or one for each kind of layer
    return "longrope" in rotations or "dynamic" in rotations


def _attention(
    module: nn.Module,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    attention_mask: Tensor | None,
    shared_start: _Recording | _Pass | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """One layer's attention, as transformers calls it. Tensors are [rows, heads, tokens, width]."""
    usual = AttentionInterface()["sdpa"]
    if isinstance(shared_start, _Recording):
        shared_start.layers.append((keys.contiguous(), values.contiguous()))
        shared_start.has_plain_masks &= attention_mask is None or attention_mask.dtype == torch.bool
    if not isinstance(shared_start, _Pass):
        return usual(module, queries, keys, values, attention_mask, **options)

    shared_keys, shared_values = shared_start.layers.pop(0)
    count = queries.shape[2]
    window = shared_start.windows.pop(0)
    hidden = ~_visible(shared_start, shared_keys.shape[2], keys.shape[2], count, window)
    scaled = queries * (options.get("scaling") or queries.shape[3] ** -0.5)
    rows = max(1, _QUERIES_AT_ONCE // count)
    chunks = zip(*(tensor.split(rows) for tensor in (scaled, keys, values, hidden)), strict=True)
    return torch.cat([_attend(shared_keys[0], shared_values[0], *chunk) for chunk in chunks]), None


def _visible(batch: _Pass, shared: int, own: int, queries: int, window: int | None) -> Tensor:
    """Which keys each query may see, [rows, 1, 1, queries, shared + own].

    Under a sliding `window`, the cache has only a row's latest `own` tokens.
    """
    is_real = torch.cat([batch.is_real[:, :shared], batch.is_real[:, -own:]], 1)
    of_keys = torch.cat([batch.positions[:, :shared], batch.positions[:, -own:]], 1)[:, None]
    of_queries = batch.positions[:, -queries:, None]
    visible = is_real[:, None] & (of_keys <= of_queries)
    if window:
        visible &= of_keys > of_queries - window
    return visible[:, None, None]


def _attend(
    shared_keys: Tensor,
    shared_values: Tensor,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    hidden: Tensor,
) -> Tensor:
    """Attend to the shared tokens and to the rows' own. Return [rows, queries, heads, width].

    A head h of keys serves a group g of heads of queries.
    """
    grouped = queries.unflatten(1, (len(shared_keys), -1))
    on_shared = torch.einsum("rhgqw,htw->rhgqt", grouped, shared_keys)
    on_own = torch.einsum("rhgqw,rhtw->rhgqt", grouped, keys)
    weights = torch.cat([on_shared, on_own], -1).masked_fill_(hidden, -torch.inf).softmax(-1)
    to_shared, to_own = weights.split([on_shared.shape[-1], on_own.shape[-1]], -1)
    contexts = torch.einsum("rhgqt,htw->rqhgw", to_shared, shared_values)
    contexts = contexts + torch.einsum("rhgqt,rhtw->rqhgw", to_own, values)
    return contexts.flatten(2, 3)
