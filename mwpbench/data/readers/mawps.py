"""MAWPS, in the combined file that Graph2Tree and LeAp read."""

import re
from pathlib import Path

from mwpbench.data.readers.common import gold_equation, gold_number
from mwpbench.data.text import MAWPS, read_question
from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text
from mwpbench.tabular.reading import read_records
from mwpbench.tabular.rows import Record

_ARITHMETIC = re.compile(r"[-+*/().0-9]+")


def read_all(path: Path) -> list[Problem]:
    return [_problem(record, record.text("new_equation")) for record in _records(path)]


def read_explicit(path: Path) -> list[Problem]:
    """Only what the authors' loaders keep: one equation, with the bare unknown on one side."""
    solved = ((record, _explicit_side(record)) for record in _records(path))
    return [_problem(record, written) for record, written in solved if written]


def _records(path: Path) -> list[Record]:
    return read_records(path, ["iIndex", "new_text"])


def _strings(record: Record, name: str) -> list[str]:
    values = record.get(name)
    return [str(value) for value in values] if isinstance(values, list) else []


def _explicit_side(record: Record) -> str | None:
    equations, asked = _strings(record, "lEquations"), _strings(record, "lQueryVars")
    if len(equations) != 1:
        return None
    unknowns = {"x", "X", *(asked if len(asked) == 1 else [])}
    left, _, right = equations[0].replace(" ", "").partition("=")
    for name, body in (left, right), (right, left):
        if name in unknowns and _ARITHMETIC.fullmatch(body):
            return body
    return None


def _problem(record: Record, written: str) -> Problem:
    question = read_question(record.text("iIndex"), record.text("new_text"), MAWPS)
    answer = gold_number(record, "lSolutions", "".join(_strings(record, "lSolutions")[:1]))
    equation, flaw = gold_equation(written, question)
    return Problem(question, answer, equation, flaw, group=digest(masked_text(question)))
