"""Getting replies from a model that runs here, with transformers."""

from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.devices import choose_device, cpu_has_bf16, device_name
from mwpbaselines.hub import open_model, open_tokenizer
from mwpbaselines.llm.replies import Reply, Request
from mwpbaselines.runtime import set_up
from mwpbaselines.settings.llm import LlmSettings
from mwpbench import MwpbenchError, RunContext


class LocalModel:
    """Generates in batches of similar length.

    It does not use `generate`, which keeps a finished reply in its batch until the longest ends,
    and whose samples depend on the rest of the batch.
    """

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._settings = LlmSettings.of(context.settings)
        pinned = str(self._settings.model)
        self._device = choose_device(context.device)
        context.provenance["device"] = device_name(self._device)
        dtype = torch.bfloat16 if cpu_has_bf16() else torch.float32
        if self._device.type == "cuda":  # a V100 has no bfloat16
            dtype = torch.bfloat16 if torch.cuda.get_device_capability() >= (8, 0) else torch.half
        self._tokenizer = open_tokenizer(pinned)
        self._model = open_model(pinned, "AutoModelForCausalLM", dtype=dtype).to(self._device)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._window = getattr(self._model.config, "max_position_embeddings", 2**31)

    def answer(
        self, requests: Sequence[Request], keep: Callable[[Reply], None]
    ) -> Generator[None, None, None]:
        """Keep each reply as it ends, and yield."""
        waiting = sorted(((self._encoded(r), r) for r in requests), key=lambda pair: len(pair[0]))
        size = self._settings.batch_size
        with set_up(self._context):
            for start in range(0, len(waiting), size):
                for reply in self._generate(*zip(*waiting[start : start + size], strict=True)):
                    keep(reply)
                    yield

    def _encoded(self, request: Request) -> list[int]:
        tokenizer, messages = self._tokenizer, request.messages
        if tokenizer.chat_template:
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True
            )
        else:
            text = "".join(message["content"] + "\n\n" for message in messages)
        ids = tokenizer(text, add_special_tokens=not tokenizer.chat_template)["input_ids"]
        if len(ids) >= self._window:
            raise MwpbenchError(
                f"a prompt has {len(ids):,} tokens, and the model reads only {self._window:,}"
            )
        return ids

    @torch.no_grad()
    def _generate(
        self, prompts: Sequence[list[int]], requests: Sequence[Request]
    ) -> Iterator[Reply]:
        width, live, cache = max(map(len, prompts)), list(range(len(prompts))), None
        most = self._settings.max_tokens
        tokens = torch.tensor([[0] * (width - len(p)) + p for p in prompts], device=self._device)
        lengths = tokens.new_tensor([*map(len, prompts)])
        mask = (torch.arange(width, device=self._device) >= width - lengths[:, None]).long()
        rngs = [np.random.default_rng(request.sampling_seed) for request in requests]
        written: list[list[int]] = [[] for _ in prompts]
        while live:
            output = self._model(
                input_ids=tokens,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :],
                cache=cache,
                use_cache=True,
                logits_to_keep=1,
            )
            logits, cache, going_on = output.logits[:, -1].float(), output.cache, []
            if logits.isnan().any():
                raise MwpbenchError(f"the model's scores are not finite in {self._model.dtype}")
            for place, row in enumerate(live):
                reply = written[row]
                reply.append(_draw(logits[place], requests[row].temperature, rngs[row]))
                ended = reply[-1] in self._ends
                if ended or len(reply) >= min(most, self._window - len(prompts[row])):
                    text = self._tokenizer.decode(reply[: len(reply) - ended])
                    yield Reply(requests[row].key, text, not ended, len(prompts[row]), len(reply))
                else:
                    going_on.append(place)
            if len(going_on) < len(live):
                live, kept = [live[place] for place in going_on], mask.new_tensor(going_on)
                mask = mask[kept]
                cache.reorder_cache(kept)
            tokens = mask.new_tensor([written[row][-1:] for row in live])
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)


def _draw(logits: Tensor, temperature: float, rng: np.random.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    cumulative = (logits.double() / temperature).softmax(0).cumsum(0)
    return int((cumulative[:-1] < rng.random()).sum())
