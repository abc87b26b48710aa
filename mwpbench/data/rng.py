"""Random choices that are the same in every version of Python."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class StableRandom:
    """An RNG built on `random()` alone, the one method whose stream Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self.draw = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        return low + int(self.draw() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def pick_common(self, items: Sequence[T]) -> T:
        """Pick an item, each about 0.6 times as likely as the one before it."""
        for item in items:
            if self.draw() < 0.4:
                return item
        return items[0]
