"""The presets' settings, typed. docs/configuration.md says what each does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


def section(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The settings under `name.`, without that prefix."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}


@dataclass(frozen=True)
class ModelSettings:
    embedding: int
    embedding_std: float
    hidden: int
    layers: int
    dropout: float
    min_word_count: int
    min_constant_count: int
    typed_numbers: bool
    fp16: bool = False


@dataclass(frozen=True)
class TrainSettings:
    epochs: int
    batch_size: int
    bucket_batches: int
    optimizer: str
    learning_rate: float
    schedule: str
    halve_every: int
    weight_decay: float
    clip_norm: float


@dataclass(frozen=True)
class DecodeSettings:
    beam: int
    max_symbols: int
    grammar: bool = False
