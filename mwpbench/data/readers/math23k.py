"""Math23K: concatenated JSON objects with segmented Chinese text."""

import re
from collections.abc import Sequence
from pathlib import Path

from mwpbench.data.readers.common import gold_answers, gold_equation
from mwpbench.data.text import MATH23K, read_question
from mwpbench.problem import Problem
from mwpbench.tabular.reading import read_records
from mwpbench.tabular.rows import Record

COLUMNS = ("id", "segmented_text", "ans")
_STRAY_UNIT = "千米/小时"  # ends one published equation


def read_all(path: Path) -> list[Problem]:
    return read_problems(_records(path))


def read_listed(path: Path, listing: Path) -> list[Problem]:
    """The problems whose ids are in `listing`."""
    listed = _ids(listing)
    return read_problems([record for record in _records(path) if record.text("id") in listed])


def read_unlisted(path: Path, *listings: Path) -> list[Problem]:
    listed = set().union(*map(_ids, listings))
    return read_problems([record for record in _records(path) if record.text("id") not in listed])


def _records(path: Path) -> list[Record]:
    return read_records(path, COLUMNS)


def _ids(path: Path) -> set[str]:
    return {record.text("id") for record in read_records(path, ["id"])}


def read_problems(records: Sequence[Record]) -> list[Problem]:
    if stray := next((record for record in records if not is_cut_into_words(record)), None):
        raise stray.fault("'segmented_text' is cut into characters, as in Ape210K's layout")
    return list(map(_problem, records, gold_answers(records, "ans", "segmented_text")))


def is_cut_into_words(record: Record) -> bool:
    """Ape210K has `segmented_text` too, but in single characters, with its numbers in pieces."""
    text = str(record.get("segmented_text"))
    if re.search(r"\( [0-9]+ / [0-9]+ \)", text):
        return False
    return bool(
        re.search("[\u4e00-\u9fff]{2}", text) or not re.search("[0-9] (?:%|\\. [0-9])", text)
    )


def _problem(record: Record, answer: float) -> Problem:
    question = read_question(record.text("id"), record.text("segmented_text"), MATH23K)
    written = record.optional_text("equation")
    equation, flaw = gold_equation(written and written.removesuffix(_STRAY_UNIT), question)
    return Problem(question, answer, equation, flaw)
