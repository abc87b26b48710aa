"""WSFL's own settings, typed. docs/configuration.md says what each does."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class WsflSettings:
    attempts: int
    dbs: bool
    beta: float
    length_bonus: bool
    execute: str
    iterations: int
    nodes: int
    searches: int
    refill: bool
    tries: int
    updates: int
    policy: str
    policy_embedding: int
    policy_hidden: int
    policy_layers: int
    policy_batch_size: int
    policy_learning_rate: float
    pretrain: str
    pretrain_updates: int

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        return cls(*(settings[f"method.{entry.name}"] for entry in fields(cls)))
