"""Telling one toy story.

A story is a start, up to three changes and a question, so its equation has to be composed rather
than recalled. Asides add numbers that the answer does not need, and rare words leave some test
stories that the training set cannot settle.
"""

import random
from collections.abc import Sequence
from typing import TypeVar

from mwpbench.data.toy import world

T = TypeVar("T")


class Dice:
    """Draws built on `random()` alone, the one method whose stream Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self.draw = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        return low + int(self.draw() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def pick_common(self, items: Sequence[T]) -> T:
        """Each item is about 0.6 times as likely as the one before it."""
        for item in items:
            if self.draw() < 0.4:
                return item
        return items[0]


class Story:
    """`text` asks for the value of `equation`, a prefix expression with `operators` operators."""

    def __init__(self, dice: Dice, operators: int) -> None:
        self._dice = dice
        self._owner = dice.pick(world.NAMES)
        self._other = dice.pick([name for name in world.NAMES if name != self._owner])
        self._kind = dice.pick(list(world.KINDS))
        self._thing = dice.pick_common(world.KINDS[self._kind])
        self._sentences: list[str] = []
        self._numbers = 0

        self.category = dice.pick(["changes", "groups", "kinds", "comparison"])
        self.equation = self._start()
        ending = dice.draw() < 0.4 and self._operators() < operators
        while self._operators() + ending < operators:
            self._aside()
            self._change()
        self._aside()
        if ending:
            self._ask_further()
        else:
            self._sentences.append(f"How many {self._thing} does {self._owner} have now?")
        self.text = " ".join(self._sentences)

    def _operators(self) -> int:
        return sum(symbol in "+-*/" for symbol in self.equation.split())

    def _say(self, sentence: str, low: int = 2, high: int = 24) -> str:
        """Add a sentence with a fresh number at its `#`, and return that number's slot."""
        self._sentences.append(sentence.replace("#", str(self._dice.between(low, high))))
        self._numbers += 1
        return f"N{self._numbers - 1}"

    def _stranger(self) -> str:
        """A thing of another kind."""
        kind = self._dice.pick([kind for kind in world.KINDS if kind != self._kind])
        return self._dice.pick_common(world.KINDS[kind])

    def _start(self) -> str:
        owner, other, thing, dice = self._owner, self._other, self._thing, self._dice
        if self.category == "groups":
            boxes = dice.pick(world.CONTAINERS)
            count = self._say(f"{owner} has # {boxes}.", high=9)
            return f"* {count} {self._say(f'Each of the {boxes} holds # {thing}.')}"
        if self.category == "comparison":
            base = self._say(f"{other} has # {thing}.", 20, 90)
            operator, sentence = dice.pick([
                ("+", f"{owner} has # more {thing} than {other}."),
                ("-", f"{owner} has # fewer {thing} than {other}."),
                ("-", f"{other} has # more {thing} than {owner}."),
                ("+", f"{other} has # fewer {thing} than {owner}."),
                ("*", f"{owner} has # times as many {thing} as {other}."),
                ("/", f"{other} has # times as many {thing} as {owner}."),
            ])  # fmt: skip
            return f"{operator} {base} {self._say(sentence, high=9)}"
        if self.category == "kinds":
            second = dice.pick_common([t for t in world.KINDS[self._kind] if t != thing])
            things = [thing, second]
            things.insert(dice.between(0, 2), stranger := self._stranger())
            slots = {name: self._say(f"{owner} has # {name}.", 10, 60) for name in things}
            self._thing = self._kind
            return "+ " + " ".join(slot for name, slot in slots.items() if name != stranger)
        return self._say(f"{owner} has # {thing}.", 30, 99)

    def _change(self) -> None:
        owner, other, thing, dice = self._owner, self._other, self._thing, self._dice
        operator, sentence = dice.pick([
            ("+", f"{owner} {dice.pick_common(world.GAINS)} # {thing}."),
            ("+", f"Then {owner} {dice.pick_common(world.GAINS)} # {thing}."),
            ("-", f"{owner} {dice.pick_common(world.LOSSES)} # {thing}."),
            ("-", f"Then {owner} {dice.pick_common(world.LOSSES)} # {thing}."),
            ("+", f"A friend gives {owner} # {thing}."),
            ("-", f"{owner} gives {other} # {thing}."),
        ])  # fmt: skip
        self.equation = f"{operator} {self.equation} {self._say(sentence)}"

    def _aside(self) -> None:
        dice = self._dice
        if dice.draw() < 0.15:
            self._say(dice.pick([
                f"{self._owner} is # years old.",
                f"{self._other} lives # miles away.",
                f"A neighbour {dice.pick_common(world.GAINS)} # {self._thing}.",
                f"{self._other} {dice.pick_common(world.LOSSES)} # {self._stranger()}.",
            ]))  # fmt: skip

    def _ask_further(self) -> None:
        owner, thing, have = self._owner, self._thing, self.equation
        equation, sentence, low, high = self._dice.pick([
            ("/ {} {}", f"# friends share the {thing} equally. How many does each get?", 2, 8),
            ("* {} {}", f"The {thing} are worth # coins each. What are they worth in all?", 2, 9),
            ("- {1} {0}", f"{owner} wants # {thing}. How many are still needed?", 100, 250),
        ])  # fmt: skip
        self.equation = equation.format(have, self._say(sentence, low, high))
