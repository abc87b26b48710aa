"""Saving and loading a trained model: one safetensors file, with its vocabulary and symbols."""

import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from mwpbaselines.backbones import Predictor
from mwpbaselines.backbones.assembly import named_backbone
from mwpbaselines.inputs import Symbols, Vocabulary
from mwpbaselines.targets import target_class
from mwpbench import MwpbenchError, RunContext

WEIGHTS = "weights.safetensors"
_FORMAT = 1
_KEY = "mwpbaselines"
_MAX_SLOTS = 10_000  # so that a damaged file cannot ask for a huge output layer


def save_model(predictor: Predictor, path: Path) -> None:
    # Copies, as cuDNN keeps a recurrent layer's weights in one shared buffer.
    weights = {name: value.cpu().clone() for name, value in predictor.model.state_dict().items()}
    metadata = {
        "format": _FORMAT,
        "vocabulary": asdict(predictor.vocabulary),
        "symbols": asdict(predictor.model.symbols),
    }
    path.write_bytes(save(weights, {_KEY: json.dumps(metadata)}))


def load_model(path: Path, context: RunContext) -> Predictor:
    """Rebuild the run's backbone and enhancer on the CPU, and load the saved weights into them."""
    vocabulary, symbols = _read_metadata(path)
    backbone, settings, options = named_backbone(context)
    model = backbone(len(vocabulary), symbols, settings, **options)
    target_class(context.method).enhance(model, vocabulary, context)
    try:
        model.load_state_dict(load_file(path))
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise MwpbenchError(f"{path} does not fit the run's model: {cause}") from None
    return Predictor(model, vocabulary)


def _read_metadata(path: Path) -> tuple[Vocabulary, Symbols]:
    if not path.is_file():
        raise MwpbenchError(f"{path}: no such file, so the run has no model to load")
    try:
        with safe_open(path, "pt") as file:
            metadata = json.loads(file.metadata()[_KEY])
        if metadata["format"] > _FORMAT:
            raise MwpbenchError(f"{path} has format {metadata['format']}: upgrade mwpbench")
        words, symbols = metadata["vocabulary"], metadata["symbols"]
        vocabulary = Vocabulary(tuple(map(str, words["words"])), words["indexed"], words["typed"])
        named = tuple(map(str, symbols["operators"])), tuple(map(float, symbols["constants"]))
        return vocabulary, Symbols(*named, min(int(symbols["slots"]), _MAX_SLOTS))
    except (KeyError, RecursionError, SafetensorError, TypeError, ValueError) as error:
        raise MwpbenchError(f"{path} is damaged, or holds no model of ours: {error}") from None
