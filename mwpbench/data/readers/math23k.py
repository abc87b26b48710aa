"""Math23K: concatenated JSON objects with segmented Chinese text."""

import re
from collections.abc import Sequence
from pathlib import Path

from mwpbench.data.readers.common import gold_answers, gold_equation, parse_as_published
from mwpbench.data.text import MATH23K, read_question
from mwpbench.problem import Problem
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row

COLUMNS = ("id", "segmented_text", "ans")
_STRAY_UNIT = "千米/小时"  # ends one published equation


def read_listed(path: Path, listing: Path) -> list[Problem]:
    """Read the problems whose ids are in the file `listing`."""
    listed = _ids(listing)
    return read_problems([row for row in read_rows(path, COLUMNS) if row.text("id") in listed])


def read_unlisted(path: Path, *listings: Path) -> list[Problem]:
    """Read all the problems but those whose ids are in the files `listings`."""
    listed = set().union(*map(_ids, listings))
    return read_problems([row for row in read_rows(path, COLUMNS) if row.text("id") not in listed])


def _ids(path: Path) -> set[str]:
    return {row.text("id") for row in read_rows(path, ["id"])}


def read_problems(rows: Sequence[Row]) -> list[Problem]:
    if stray := next((row for row in rows if not has_word_segmentation(row)), None):
        raise stray.error("'segmented_text' is cut into characters, as in Ape210K's layout")
    return list(map(_problem, rows, gold_answers(rows, "ans", "segmented_text")))


def has_word_segmentation(row: Row) -> bool:
    """Whether `segmented_text` is in words. Ape210K's is in characters, even within numbers."""
    text = str(row.get("segmented_text"))
    if re.search(r"\( [0-9]+ / [0-9]+ \)", text):
        return False
    return bool(
        re.search("[\u4e00-\u9fff]{2}", text) or not re.search("[0-9] (?:%|\\. [0-9])", text)
    )


def _problem(row: Row, answer: float) -> Problem:
    question = read_question(row.text("id"), row.text("segmented_text"), MATH23K)
    written = row.optional_text("equation")
    written = written and written.removesuffix(_STRAY_UNIT)
    equation, flaw = gold_equation(written, question, parse_as_published)
    return Problem(question, answer, equation, flaw)
