"""The input vocabulary: the words that a model reads."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mwpbench import Question

PAD, UNKNOWN = 0, 1


@dataclass(frozen=True)
class Vocabulary:
    """Ids for lower-cased words, and for the placeholders that replace numbers.

    Id 0 is padding, and 1 an unknown word.
    A number reads as `<num>`. With `indexed` it reads as `<num 0>`, `<num 1>`, …, for a decoder
    that cannot point; with `typed` its kind is added, as in `<num percent>`.
    """

    words: tuple[str, ...]
    indexed: bool
    typed: bool

    @classmethod
    def fit(
        cls, questions: Sequence[Question], min_count: int, *, indexed: bool, typed: bool
    ) -> "Vocabulary":
        """Keep the placeholders, and the words that have no digit and occur `min_count` times."""
        blank = cls((), indexed, typed)
        counts = Counter(word for question in questions for word in blank._normalised(question))
        kept = [
            word
            for word, count in counts.items()
            if word.startswith("<num") or (count >= min_count and not re.search(r"\d", word))
        ]
        return cls(("<pad>", "<unknown>", *sorted(kept)), indexed, typed)

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, question: Question) -> list[int]:
        return [self.ids.get(word, UNKNOWN) for word in self._normalised(question)] or [UNKNOWN]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words) if index > UNKNOWN}

    @cached_property
    def plain_ids(self) -> list[int]:
        """The ids of ordinary words: no placeholders, punctuation or special tokens."""
        return [
            index for word, index in self.ids.items() if word[0] != "<" and re.search(r"\w", word)
        ]

    def _normalised(self, question: Question) -> list[str]:
        words = [token.lower() for token in question.tokens]
        for index, numeral in enumerate(question.numerals):
            order = f" {index}" if self.indexed else ""
            kind = f" {numeral.kind}" if self.typed else ""
            words[question.positions[index]] = f"<num{order}{kind}>"
        return words
