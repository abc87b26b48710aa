"""Getting replies from a model that runs here, with transformers."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mwpbaselines.devices import choose_device, cpu_has_bf16, device_name
from mwpbaselines.hub import open_config, open_model, open_tokenizer
from mwpbaselines.llm.decoding import can_batch, write_alone, write_together
from mwpbaselines.llm.replies import Reply, Request
from mwpbaselines.llm.sharing import SharedStart
from mwpbaselines.runtime import set_up
from mwpbaselines.settings.llm import LlmSettings
from mwpbench import MwpbenchError, RunContext

# The activations of these families are known to pass the range of float16.
_NEED_RANGE = ("gemma2", "gemma3", "gemma4", "glm4", "plamo2")
_OPEN_REASONING = re.compile(r"(<\w*:?think>|\[THINK\])\s*\Z")


@dataclass(frozen=True)
class _Vocabulary:
    tokenizer: Any
    ends: set[int]  # the tokens that end a reply


class LocalModel:
    """Writes replies in batches of similar length. No reply depends on the rest of its batch."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._settings = LlmSettings.of(context.settings)
        pinned = str(self._settings.model)
        device = choose_device(context.device)
        dtype = precision(device, open_config(pinned).model_type)
        context.provenance["device"] = device_name(device)
        context.provenance["precision"] = str(dtype).removeprefix("torch.")
        self._tokenizer = open_tokenizer(pinned)
        self._model = open_model(pinned, "AutoModelForCausalLM", dtype=dtype).to(device)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        config = self._model.config.get_text_config()
        self._window = getattr(config, "max_position_embeddings", 2**31)

    def answer(
        self, requests: Sequence[Request], keep: Callable[[Reply], None]
    ) -> Generator[None, None, None]:
        """Keep each reply as it ends, and yield."""
        max_tokens = self._settings.max_tokens
        vocabulary = _Vocabulary(self._tokenizer, self._ends)
        waiting = []
        for request in requests:
            prompt = self._encoded(request)
            room = min(max_tokens, self._window - len(prompt))
            if room > 0:
                waiting.append(_Writing(request, prompt, room, vocabulary))
            else:
                keep(Reply.to_declined(request, max_tokens, "its length"))
        waiting.sort(key=lambda writing: len(writing.prompt))
        with set_up(self._context):
            for writing in self._written(waiting) if waiting else ():
                keep(self._with_opening_tag(writing.reply(max_tokens), writing.request))
                yield

    def _written(self, waiting: list["_Writing"]) -> Iterator["_Writing"]:
        if not can_batch(self._model):
            for writing in waiting:
                write_alone(self._model, writing)
                yield writing
            return
        start = SharedStart(self._model, [writing.prompt for writing in waiting])
        size = self._settings.batch_size
        for first in range(0, len(waiting), size):
            batch = waiting[first : first + size]
            yield from (batch[place] for place in write_together(self._model, batch, start))

    def _encoded(self, request: Request) -> list[int]:
        is_plain = not self._tokenizer.chat_template
        return self._tokenizer(self._prompt(request), add_special_tokens=is_plain)["input_ids"]

    def _prompt(self, request: Request) -> str:
        if not self._tokenizer.chat_template:
            return "".join(message["content"] + "\n\n" for message in request.messages)
        options = request.fields.get("chat_template_kwargs", {})
        return self._tokenizer.apply_chat_template(
            request.messages, tokenize=False, add_generation_prompt=True, **options
        )

    def _with_opening_tag(self, reply: Reply, request: Request) -> Reply:
        """Start a reply with the tag by which its chat template opens reasoning, if it does."""
        opened = _OPEN_REASONING.search(self._prompt(request))
        return replace(reply, text=opened[0] + reply.text) if opened else reply


def precision(device: torch.device, model_type: str) -> torch.dtype:
    """The fastest type of float that a model is right in on this device."""
    if device.type == "cpu":
        return torch.bfloat16 if cpu_has_bf16() else torch.float32
    if torch.cuda.get_device_capability() >= (8, 0):
        return torch.bfloat16
    return torch.float32 if model_type.startswith(_NEED_RANGE) else torch.float16  # as on a V100


class _Writing:
    """A reply that is being written: it draws its own tokens, and knows when it has ended."""

    def __init__(
        self, request: Request, prompt: list[int], room: int, vocabulary: _Vocabulary
    ) -> None:
        self.prompt = prompt
        self.tokens: list[int] = []
        self.is_done = False
        self.request = request
        self._room = room
        self._vocabulary = vocabulary
        self._rng = np.random.default_rng(request.sampling_seed)
        self._has_ended = False

    def extend(self, logits: Tensor) -> None:
        if not logits.max().isfinite():  # as it is if any is NaN
            raise MwpbenchError(
                "the model's scores are not finite. If this GPU has no bfloat16, the model may not "
                "fit the range of float16: use a newer GPU, or device=cpu"
            )
        self.tokens.append(_draw(logits, self.request, self._rng))
        self._has_ended = self.tokens[-1] in self._vocabulary.ends or self._has_met_stop()
        self.is_done = self._has_ended or len(self.tokens) >= self._room

    def reply(self, max_tokens: int) -> Reply:
        decode = self._vocabulary.tokenizer.decode
        written = [token for token in self.tokens if token not in self._vocabulary.ends]
        return Reply(
            key=self.request.key,
            text=self.request.before_stop(decode(written)),
            cut_short=not self._has_ended,
            prompt_tokens=len(self.prompt),
            completion_tokens=len(self.tokens),
            max_tokens=max_tokens,
        )

    def _has_met_stop(self) -> bool:
        if not (stops := self.request.stops):
            return False
        reach = 1 + max(len(stop.encode()) for stop in stops)  # a token has at least one byte
        tail = self._vocabulary.tokenizer.decode(self.tokens[-reach:])
        return any(stop in tail for stop in stops)


def _draw(logits: Tensor, request: Request, rng: np.random.Generator) -> int:
    if not request.temperature:
        return int(logits.argmax())
    scores = logits.double() / request.temperature
    if 0 < (top_k := request.fields.get("top_k", 0)) < len(scores):
        scores = scores.masked_fill(scores < scores.topk(top_k).values[-1], -torch.inf)
    if (top_p := request.fields.get("top_p", 1)) < 1:
        ordered = scores.sort(descending=True).values
        needed = int((ordered.softmax(0).cpu().cumsum(0)[:-1] < top_p).sum())
        scores = scores.masked_fill(scores < ordered[needed], -torch.inf)
    cumulative = scores.softmax(0).cumsum(0)
    return int((cumulative[:-1] < rng.random()).sum())
