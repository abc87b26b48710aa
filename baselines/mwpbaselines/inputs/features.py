"""A frozen encoder's features: the stage that stores them for a dataset, and reading them back."""

import hashlib
import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.lib.format import open_memmap

from mwpbaselines.arrays import Array
from mwpbaselines.hub import open_config
from mwpbaselines.inputs.text_encoder import TextEncoder, Words, words_of
from mwpbaselines.runtime import set_up
from mwpbench import Question, RunContext

STAGE = "features"

_logger = logging.getLogger(__name__)
_VECTORS, _INDEX = "features.npy", "features.json"
_WORDS_A_BATCH = 1024
_PROGRESS_LINES = 50


def store_features(questions: Sequence[Question], context: RunContext) -> bytes:
    """The features stage: write a vector for each word of each distinct text into its folder."""
    texts = sorted(set(map(words_of, questions)), key=lambda text: (len(text), text))
    starts, batches = np.cumsum([0, *map(len, texts)]).tolist(), list(_batches(texts))
    path, done = context.folder / _VECTORS, int(context.workspace.resume() or 0)
    with set_up(context) as device:
        encoder = TextEncoder(context.settings["model.pretrained"]).to(device).eval()
        done *= path.exists()
        vectors = open_memmap(path, "r+" if done else "w+", np.float16, (starts[-1], encoder.width))

        def state() -> bytes:
            vectors.flush()
            return b"%d" % done

        for first, last in batches[done:]:
            context.workspace.checkpoint(state)
            vectors[starts[first] : starts[last]] = _encoded(encoder, texts[first:last])
            done += 1
            if done % (1 + len(batches) // _PROGRESS_LINES) == 0:
                context.log({"texts": last, "progress": starts[last] / starts[-1]})
    vectors.flush()
    index = {
        "starts": dict(zip(map(_key, texts), starts, strict=False)),
        "too_long": [text for text in texts if len(encoder.split(text)) > 1],
        "checksum": zlib.crc32(vectors.data),
    }
    (context.folder / _INDEX).write_text(json.dumps(index))
    return b""


class FrozenFeatures:
    """Gives texts' features: from the stage's memory-mapped file, or else from the encoder."""

    def __init__(self, pinned: str) -> None:
        self._pinned, self._known = pinned, dict[Words, Array]()
        self._starts: dict[str, int] = {}
        self._stored: Array | None = None
        self.too_long: set[Words] = set()

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @cached_property
    def width(self) -> int:
        return open_config(self._pinned).hidden_size

    def open(self, folder: Path) -> None:
        """Use the features in a stage's folder, unless they are damaged."""
        with suppress(KeyError, OSError, TypeError, ValueError):
            index, vectors = (
                json.loads((folder / _INDEX).read_bytes()),
                np.load(folder / _VECTORS, "r"),
            )
            if zlib.crc32(vectors.data) == index["checksum"]:
                self._starts, self._stored = index["starts"], np.asarray(vectors)
                self.too_long.update(map(tuple, index["too_long"]))
                return
        _logger.warning("%s is damaged, so this run computes its features itself.", folder)

    def of(self, questions: Sequence[Question], device: torch.device) -> Array:
        """Return the vectors of all the questions' words, [words, width], in half precision."""
        texts = [*map(words_of, questions)]
        missing = sorted(
            {text for text in texts if not self._find(text)}, key=lambda t: (len(t), t)
        )
        for first, last in _batches(missing):
            batch = missing[first:last]
            vectors = _encoded(self._encoder.to(device), batch)
            ends = np.cumsum([*map(len, batch)])
            self._known |= zip(batch, np.split(vectors, ends[:-1]), strict=True)
        return np.concatenate([self._known[text] for text in texts])

    def _find(self, text: Words) -> bool:
        if text not in self._known and (start := self._starts.get(_key(text))) is not None:
            assert self._stored is not None
            self._known[text] = self._stored[start : start + len(text)]
        return text in self._known

    @cached_property
    def _encoder(self) -> TextEncoder:
        encoder = TextEncoder(self._pinned).eval()
        encoder.too_long = self.too_long
        return encoder


def _batches(texts: Sequence[Words]) -> Iterator[tuple[int, int]]:
    """Cut texts, which are sorted by length, into ranges with about as many words each."""
    first = 0
    for last, text in enumerate(texts, 1):
        if (last - first) * len(text) >= _WORDS_A_BATCH or last == len(texts):
            yield first, last
            first = last


@torch.no_grad()
def _encoded(encoder: TextEncoder, texts: Sequence[Words]) -> Array:
    return encoder(texts, last_layer=False).half().cpu().numpy()


def _key(text: Words) -> str:
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()[:20]
