"""Finding the problem that each row of a predictions file answers."""

import re
from collections import defaultdict
from collections.abc import Sequence

from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.problem import Problem
from mwpbench.tabular.rows import Row

TEXT_COLUMNS = ("question", "text")


class ProblemIndex:
    """Problems by their ids, or for rows without an id by their texts."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self._by_id = {problem.question.id: problem for problem in problems}
        self._by_number: dict[str, list[Problem]] = defaultdict(list)
        self._by_text: dict[str, list[Problem]] = defaultdict(list)
        for name, problem in self._by_id.items():
            # A spreadsheet drops the zeros of the id 007.
            self._by_number[re.sub(r"^0+(?=[0-9]+$)", "", name)].append(problem)
            self._by_text[_letters(problem.question.text)].append(problem)

    def find(self, row: Row) -> Problem | None:
        if not row.has("id") and (text := _text_of(row)):
            alike = self._by_text.get(_letters(text), [])
            if len(alike) > 1:
                raise row.error(f"{len(alike)} problems have its text, so it needs an 'id'")
        else:
            name = row.label("id") or row.text("id")
            alike = [self._by_id[name]] if name in self._by_id else self._by_number.get(name, [])
        return alike[0] if len(alike) == 1 else None


def name_of(row: Row) -> str:
    """What a row is matched by, for a message."""
    if row.has("id"):
        return f"id {excerpt(row.label('id'))}"
    return f"problem {excerpt(_text_of(row))}"


def check_texts(rows: Sequence[Row], problems: Sequence[Problem]) -> None:
    """Refuse ids that are another version's of the dataset, where the rows' texts show it."""
    pairs = [(r, p) for r, p in zip(rows, problems, strict=True) if _digits(_text_of(r))]
    strays = [(r, p) for r, p in pairs if not _digits(p.question.text) <= _digits(_text_of(r))]
    if 2 * len(strays) > len(pairs):
        row, problem = strays[0]
        raise MwpbenchError(
            f"{row.path}: its ids are not this dataset's, as {len(strays):,} of its texts are "
            f"of other problems. {row.place.capitalize()} has {excerpt(_text_of(row))}, but "
            f"{name_of(row)} is {excerpt(problem.question.text)}"
        )


def _text_of(row: Row) -> str:
    return next((text for text in map(row.get, TEXT_COLUMNS) if isinstance(text, str)), "")


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _digits(text: str) -> set[str]:
    return set(re.findall("[1-9]+", text))
