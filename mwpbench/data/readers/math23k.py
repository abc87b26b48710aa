"""Math23K: concatenated JSON objects with segmented Chinese text."""

from pathlib import Path

from mwpbench.data.formats.reading import read_records
from mwpbench.data.problem import Problem
from mwpbench.data.readers.common import gold_answers, gold_equation
from mwpbench.data.records import Record
from mwpbench.data.text import MATH23K, read_question

_STRAY_UNIT = "千米/小时"  # ends one published equation


def read_all(path: Path) -> list[Problem]:
    return _problems(_records(path))


def read_listed(path: Path, listing: Path) -> list[Problem]:
    """The problems whose ids are in `listing`."""
    listed = _ids(listing)
    return _problems([record for record in _records(path) if record.text("id") in listed])


def read_unlisted(path: Path, *listings: Path) -> list[Problem]:
    listed = set().union(*map(_ids, listings))
    return _problems([record for record in _records(path) if record.text("id") not in listed])


def _records(path: Path) -> list[Record]:
    return read_records(path, ["id", "segmented_text", "ans"], legacy="gb18030")


def _ids(path: Path) -> set[str]:
    return {record.text("id") for record in read_records(path, ["id"])}


def _problems(records: list[Record]) -> list[Problem]:
    return list(map(_problem, records, gold_answers(records, "ans")))


def _problem(record: Record, answer: float) -> Problem:
    question = read_question(record.text("id"), record.text("segmented_text"), MATH23K)
    written = record.optional_text("equation")
    equation, flaw = gold_equation(written and written.removesuffix(_STRAY_UNIT), question)
    return Problem(question, answer, equation, flaw)
