"""A trained model as one safetensors file, with the words and symbols that its rows stand for."""

import json
import pkgutil
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from mwpbaselines.backbones.assembly import Reader, named_backbone
from mwpbaselines.inputs import Symbols, Vocabulary
from mwpbench import MwpbenchError, RunContext

WEIGHTS = "weights.safetensors"
_FORMAT = 1
_KEY = "mwpbaselines"
_MAX_SLOTS = 10_000


def save_reader(reader: Reader, path: Path) -> None:
    # Copies, as cuDNN keeps a recurrent layer's weights in one shared buffer.
    weights = {name: value.cpu().clone() for name, value in reader.model.state_dict().items()}
    described = {
        "format": _FORMAT,
        "vocabulary": asdict(reader.vocabulary),
        "symbols": asdict(reader.model.symbols),
    }
    path.write_bytes(save(weights, {_KEY: json.dumps(described)}))


def load_reader(path: Path, context: RunContext) -> Reader:
    vocabulary, symbols = _described(path)
    kind, settings, own = named_backbone(context)
    model = kind(len(vocabulary), symbols, settings, **own)
    pkgutil.resolve_name(str(context.method)).enhance(model, vocabulary, context)
    try:
        model.load_state_dict(load_file(path))
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise MwpbenchError(f"{path} does not fit the run's model: {cause}") from None
    return Reader(model, vocabulary)


def _described(path: Path) -> tuple[Vocabulary, Symbols]:
    if not path.is_file():
        raise MwpbenchError(f"{path}: no such file, so the run has no model to load")
    try:
        with safe_open(path, "pt") as file:
            described = json.loads(file.metadata()[_KEY])
        if described["format"] > _FORMAT:
            raise MwpbenchError(f"{path} has format {described['format']}: upgrade mwpbench")
        words, symbols = described["vocabulary"], described["symbols"]
        return (
            Vocabulary(tuple(map(str, words["words"])), words["indexed"], words["typed"]),
            Symbols(
                tuple(map(str, symbols["operators"])),
                tuple(map(float, symbols["constants"])),
                min(int(symbols["slots"]), _MAX_SLOTS),
            ),
        )
    except (KeyError, RecursionError, SafetensorError, TypeError, ValueError) as error:
        raise MwpbenchError(f"{path} is damaged, or holds no model of ours: {error}") from None
