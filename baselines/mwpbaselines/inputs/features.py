"""A frozen encoder's features: the stage that stores them for a dataset, and reading them back."""

import hashlib
import itertools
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
from numpy.lib.format import open_memmap, write_array_header_1_0

from mwpbaselines.arrays import Array
from mwpbaselines.hub import open_config
from mwpbaselines.inputs.text_encoder import TextEncoder, Words, words_of
from mwpbaselines.runtime import set_up
from mwpbaselines.settings.neural import ModelSettings
from mwpbench import Question, RunContext

STAGE = "features"

_logger = logging.getLogger(__name__)
_VECTORS, _INDEX = "features.npy", "features.json"
_PIECES_A_BATCH = 1024
_PROGRESS_LINES = 50


def store_features(questions: Sequence[Question], context: RunContext) -> bytes:
    """The features stage: write a vector for each word of each distinct text into its folder."""
    path, done = context.folder / _VECTORS, int(context.workspace.resume() or 0)
    with set_up(context) as device:
        pinned = str(ModelSettings.of(context.settings).pretrained)
        encoder = TextEncoder(pinned, frozen=True).to(device).eval()
        batches = list(_batches(encoder, set(map(words_of, questions))))
        texts = [text for batch in batches for text in batch]
        starts = np.cumsum([0, *map(len, texts)]).tolist()
        shape = starts[-1], encoder.width
        vectors = _reopened(path, shape) if done else None
        if vectors is None:
            vectors = _allocated(path, shape)
            done = 0

        def state() -> bytes:
            vectors.flush()
            return b"%d" % done

        last = sum(map(len, batches[:done]))
        for batch in batches[done:]:
            context.workspace.checkpoint(state)
            first, last = last, last + len(batch)
            vectors[starts[first] : starts[last]] = _encoded(encoder, batch)
            done += 1
            if done % (1 + len(batches) // _PROGRESS_LINES) == 0:
                context.log({"texts": last, "progress": starts[last] / starts[-1]})
    vectors.flush()
    index = {
        "starts": dict(zip(map(_key, texts), starts, strict=False)),
        "too_long": sorted(encoder.too_long),
        "checksum": zlib.crc32(vectors.data),
    }
    (context.folder / _INDEX).write_text(json.dumps(index))
    return b""


def _reopened(path: Path, shape: tuple[int, int]) -> np.memmap | None:
    """Open the file that an interrupted stage was writing; None if it is missing or damaged."""
    with suppress(EOFError, OSError, ValueError):
        vectors = open_memmap(path, "r")  # which, unlike "r+", refuses a file that is cut short
        if vectors.shape == shape:
            return open_memmap(path, "r+")
    return None


def _allocated(path: Path, shape: tuple[int, int]) -> np.memmap:
    """Write a file of zeros, and map it.

    A sparse file would be quicker, but a full disk then kills the process with SIGBUS.
    """
    with path.open("wb") as file:
        write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
        row = bytes(2 * shape[1])
        file.writelines(itertools.repeat(row, shape[0]))
    return open_memmap(path, "r+")


class FrozenFeatures:
    """Gives texts' features: from the stage's memory-mapped file, or else from the encoder."""

    def __init__(self, pinned: str) -> None:
        self._pinned, self._known = pinned, dict[Words, Array]()
        self._starts: dict[str, int] = {}
        self._stored: Array | None = None
        self._encoder: TextEncoder | None = None
        self.too_long: set[Words] = set()

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @cached_property
    def width(self) -> int:
        return open_config(self._pinned).hidden_size

    def open(self, folder: Path) -> None:
        """Use the features in a stage's folder, unless they are damaged."""
        with suppress(EOFError, KeyError, OSError, TypeError, ValueError):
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
        missing = {text for text in texts if not self._find(text)}
        for batch in _batches(self._encoder_on(device), missing) if missing else ():
            vectors = _encoded(self._encoder_on(device), batch)
            ends = np.cumsum([*map(len, batch)])
            self._known |= zip(batch, np.split(vectors, ends[:-1]), strict=True)
        return np.concatenate([self._known[text] for text in texts])

    def _find(self, text: Words) -> bool:
        if text not in self._known and (start := self._starts.get(_key(text))) is not None:
            assert self._stored is not None
            self._known[text] = self._stored[start : start + len(text)]
        return text in self._known

    def _encoder_on(self, device: torch.device) -> TextEncoder:
        """The encoder, loaded anew for another kind of device, as a CPU may have rounded it."""
        if self._encoder is None or self._encoder.model.device.type != device.type:
            self._encoder = TextEncoder(self._pinned, frozen=True).to(device).eval()
            self._encoder.too_long = self.too_long
        return self._encoder


def _batches(encoder: TextEncoder, texts: set[Words]) -> Iterator[list[Words]]:
    """Batch texts by their number of word pieces, so that there is next to no padding."""
    lengths = {text: sum(len(ids) for ids, _ in encoder.split(text)) for text in texts}
    batch: list[Words] = []
    for text in sorted(texts, key=lambda text: (lengths[text], text)):
        batch.append(text)
        if len(batch) * lengths[text] >= _PIECES_A_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


@torch.no_grad()
def _encoded(encoder: TextEncoder, texts: Sequence[Words]) -> Array:
    return encoder(texts).half().cpu().numpy()


def _key(text: Words) -> str:
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()[:20]
