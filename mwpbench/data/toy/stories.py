"""Generating one toy story.

A story is a start, up to three changes and a question, so its equation has to be composed rather
than recalled. Distractors add numbers that the answer does not need, and rare words leave some test
stories that the training set does not prepare for.
"""

from mwpbench.data.rng import StableRandom
from mwpbench.data.toy import world


class Story:
    """A random story: `text` asks for the value of `equation`, with `operators` operators."""

    def __init__(self, rng: StableRandom, operators: int) -> None:
        self._rng = rng
        self._owner = rng.pick(world.NAMES)
        self._other = rng.pick([name for name in world.NAMES if name != self._owner])
        self._kind = rng.pick(list(world.KINDS))
        self._thing = rng.pick_common(world.KINDS[self._kind])
        self._sentences: list[str] = []
        self._numbers = 0

        self.category = rng.pick(["changes", "groups", "kinds", "comparison"])
        self.equation = self._start()
        ending = rng.draw() < 0.4 and self._operators() < operators
        while self._operators() + ending < operators:
            self._maybe_distract()
            self._change()
        self._maybe_distract()
        if ending:
            self._ask_with_extra_step()
        else:
            self._sentences.append(f"How many {self._thing} does {self._owner} have now?")
        self.text = " ".join(self._sentences)

    def _operators(self) -> int:
        return sum(symbol in "+-*/" for symbol in self.equation.split())

    def _say(self, sentence: str, low: int = 2, high: int = 24) -> str:
        """Add a sentence with a fresh number at its `#`, and return that number's slot."""
        self._sentences.append(sentence.replace("#", str(self._rng.between(low, high))))
        self._numbers += 1
        return f"N{self._numbers - 1}"

    def _unrelated_thing(self) -> str:
        kind = self._rng.pick([kind for kind in world.KINDS if kind != self._kind])
        return self._rng.pick_common(world.KINDS[kind])

    def _start(self) -> str:
        """Tell the opening that suits the category, and return its equation in prefix."""
        owner, other, thing, rng = self._owner, self._other, self._thing, self._rng
        if self.category == "groups":
            boxes = rng.pick(world.CONTAINERS)
            count = self._say(f"{owner} has # {boxes}.", high=9)
            return f"* {count} {self._say(f'Each of the {boxes} holds # {thing}.')}"
        if self.category == "comparison":
            base = self._say(f"{other} has # {thing}.", 20, 90)
            operator, sentence = rng.pick([
                ("+", f"{owner} has # more {thing} than {other}."),
                ("-", f"{owner} has # fewer {thing} than {other}."),
                ("-", f"{other} has # more {thing} than {owner}."),
                ("+", f"{other} has # fewer {thing} than {owner}."),
                ("*", f"{owner} has # times as many {thing} as {other}."),
                ("/", f"{other} has # times as many {thing} as {owner}."),
            ])  # fmt: skip
            return f"{operator} {base} {self._say(sentence, high=9)}"
        if self.category == "kinds":
            second = rng.pick_common([t for t in world.KINDS[self._kind] if t != thing])
            things = [thing, second]
            things.insert(rng.between(0, 2), unrelated := self._unrelated_thing())
            slots = {name: self._say(f"{owner} has # {name}.", 10, 60) for name in things}
            self._thing = self._kind
            return "+ " + " ".join(slot for name, slot in slots.items() if name != unrelated)
        return self._say(f"{owner} has # {thing}.", 30, 99)

    def _change(self) -> None:
        """Tell of a gain or a loss, and extend the equation."""
        owner, other, thing, rng = self._owner, self._other, self._thing, self._rng
        operator, sentence = rng.pick([
            ("+", f"{owner} {rng.pick_common(world.GAINS)} # {thing}."),
            ("+", f"Then {owner} {rng.pick_common(world.GAINS)} # {thing}."),
            ("-", f"{owner} {rng.pick_common(world.LOSSES)} # {thing}."),
            ("-", f"Then {owner} {rng.pick_common(world.LOSSES)} # {thing}."),
            ("+", f"A friend gives {owner} # {thing}."),
            ("-", f"{owner} gives {other} # {thing}."),
        ])  # fmt: skip
        self.equation = f"{operator} {self.equation} {self._say(sentence)}"

    def _maybe_distract(self) -> None:
        rng = self._rng
        if rng.draw() < 0.15:
            self._say(rng.pick([
                f"{self._owner} is # years old.",
                f"{self._other} lives # miles away.",
                f"A neighbour {rng.pick_common(world.GAINS)} # {self._thing}.",
                f"{self._other} {rng.pick_common(world.LOSSES)} # {self._unrelated_thing()}.",
            ]))  # fmt: skip

    def _ask_with_extra_step(self) -> None:
        owner, thing, have = self._owner, self._thing, self.equation
        equation, sentence, low, high = self._rng.pick([
            ("/ {} {}", f"# friends share the {thing} equally. How many does each get?", 2, 8),
            ("* {} {}", f"The {thing} are worth # coins each. What are they worth in all?", 2, 9),
            ("- {1} {0}", f"{owner} wants # {thing}. How many are still needed?", 100, 250),
        ])  # fmt: skip
        self.equation = equation.format(have, self._say(sentence, low, high))
