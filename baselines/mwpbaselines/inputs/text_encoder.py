"""A pretrained encoder that reads our words, and gives one vector for each."""

import logging
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.arrays import length_mask, on_device
from mwpbaselines.devices import cpu_has_bf16
from mwpbaselines.hub import open_model, open_tokenizer
from mwpbench import Question

Words: TypeAlias = tuple[str, ...]
_Window: TypeAlias = tuple[list[int], list[int]]  # word pieces, and the word that each is of

_logger = logging.getLogger(__name__)
_NUMBER = "5"  # every number reads as this, so that the encoder sees a number but not its size
_LAYERS = (1 / 3, 7 / 12, 5 / 6)  # of the depth. The last layer serves pretraining's task.
# The kinds of model that do nothing after their last layer, so that their top can be cut off.
_PLAIN_STACKS = ("bert", "roberta", "xlm-roberta")


def words_of(question: Question) -> Words:
    """A question's tokens, with a placeholder for each number. An empty text has one word."""
    words = list(question.tokens)
    for position in question.positions:
        words[position] = _NUMBER
    return tuple(words) or (".",)


class TextEncoder(nn.Module):
    """A word's vector is the mean of its pieces', so positions are ours whatever the tokeniser.

    A frozen encoder gives the mean of three middle layers, and a fine-tuned one its last layer.
    A text that is too long for the encoder is read in consecutive windows, and put in `too_long`.
    """

    def __init__(self, pinned: str, *, frozen: bool, fp16: bool = False) -> None:
        super().__init__()
        with torch.random.fork_rng([]):  # a layer that the file lacks is drawn at random
            self.model = open_model(pinned, "AutoModel", dtype=torch.float32)
        self._layers = _middle_layers(self.model.config.num_hidden_layers) if frozen else None
        if self._layers and self.model.config.model_type in _PLAIN_STACKS:
            del self.model.encoder.layer[max(self._layers) :]  # nothing reads the layers above
        self.width: int = self.model.config.hidden_size
        self.too_long: set[Words] = set()
        self._fp16, self._pieces = fp16, dict[str, list[int]]()
        self._tokenizer = tokenizer = open_tokenizer(pinned, add_prefix_space=True)
        framed, (first, *rest) = self._tokenised(_NUMBER, True), self._pieces_of(_NUMBER)
        start = framed.index(first)
        self._opening, self._closing = framed[:start], framed[start + 1 + len(rest) :]
        # RoBERTa keeps its first two positions for padding.
        limit = min(tokenizer.model_max_length, self.model.config.max_position_embeddings - 2)
        self._room = limit - len(self._opening) - len(self._closing)

    def forward(self, texts: Sequence[Words]) -> Tensor:
        """Encode texts as [all their words, width]."""
        starts = np.cumsum([0, *map(len, texts)])
        windows = [w for text, at in zip(texts, starts, strict=False) for w in self.split(text, at)]
        lengths, device = np.array([len(ids) for ids, _ in windows]), self.model.device
        real = length_mask(lengths, lengths.max())
        ids, owners = np.full(real.shape, self._tokenizer.pad_token_id), np.full(real.shape, -1)
        ids[real], owners[real] = (np.concatenate(column) for column in zip(*windows, strict=True))
        low = self._fp16 if device.type == "cuda" else cpu_has_bf16()
        if low and self._layers and device.type == "cpu":
            self._round_weights()
        with torch.autocast(device.type, enabled=low):
            output = self.model(
                input_ids=on_device(ids, device),
                attention_mask=on_device(real.astype(np.int64), device),
                output_hidden_states=bool(self._layers),
            )
        if self._layers:
            states = torch.stack([output.hidden_states[at].float() for at in self._layers]).mean(0)
        else:
            states = output.last_hidden_state.float()
        kept = np.flatnonzero(owners >= 0)
        words = owners.ravel()[kept]
        pieces = states.flatten(0, 1).index_select(0, on_device(kept, device))
        sums = pieces.new_zeros(starts[-1], self.width).index_add(
            0, on_device(words, device), pieces
        )
        return sums / on_device(np.bincount(words)[:, None], device)

    def _round_weights(self) -> None:
        """Keep frozen matrices in bfloat16, or autocast would copy them for every batch."""
        for layer in self.model.modules():
            if isinstance(layer, nn.Linear):
                layer.bfloat16()

    def split(self, text: Words, first_word: int = 0) -> list[_Window]:
        """Cut a text's pieces into windows, with its words numbered from `first_word`."""
        pieces = [self._pieces_of(word) for word in text]
        ids = [piece for word in pieces for piece in word]
        owners = [first_word + at for at, word in enumerate(pieces) for _ in word]
        if len(ids) > self._room and text not in self.too_long:
            _logger.warning("A text of %d word pieces is read in windows.", len(ids))
            self.too_long.add(text)
        before, after, room = self._opening, self._closing, self._room
        return [
            (
                [*before, *ids[at : at + room], *after],
                [*[-1] * len(before), *owners[at : at + room], *[-1] * len(after)],
            )
            for at in range(0, len(ids), room)
        ]

    def _pieces_of(self, word: str) -> list[int]:
        if word not in self._pieces:  # a tokeniser may drop a word, such as a control character
            self._pieces[word] = self._tokenised(word, False) or self._tokenised("?", False)
        return self._pieces[word]

    def _tokenised(self, word: str, framed: bool) -> list[int]:
        found = self._tokenizer([word], is_split_into_words=True, add_special_tokens=framed)
        return found["input_ids"]


def _middle_layers(depth: int) -> list[int]:
    """The layers that a frozen encoder is read at, from 1."""
    return [max(1, round(share * depth)) for share in _LAYERS]
