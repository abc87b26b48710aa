"""The presets' settings as typed records. docs/configuration.md says what each does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


def section(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Return the settings under `name.`, without that prefix."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}


@dataclass(frozen=True)
class ModelSettings:
    """The settings under `model.`: the sizes of a network and of its vocabulary."""

    embedding: int
    embedding_std: float
    hidden: int
    layers: int
    dropout: float
    min_word_count: int
    min_constant_count: int
    typed_numbers: bool
    fp16: bool = False
    pretrained: str | None = None
    finetune: bool = False
    label_smoothing: float = 0.0
    word2vec: bool = False


@dataclass(frozen=True)
class TrainSettings:
    """The settings under `train.`: batches, optimiser and learning rate."""

    epochs: int
    batch_size: int
    bucket_batches: int
    optimizer: str
    learning_rate: float
    schedule: str
    halve_every: int
    weight_decay: float
    clip_norm: float
    finetune_learning_rate: float = 0.0
    bf16: bool = False


@dataclass(frozen=True)
class DecodeSettings:
    """The settings under `decode.`, for beam search."""

    beam: int
    max_symbols: int
    grammar: bool = False
