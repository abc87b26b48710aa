"""MAWPS, in the combined file that Graph2Tree and LeAp read."""

import re
from pathlib import Path

from mwpbench.data.readers.common import gold_equation, gold_number, parse_as_published
from mwpbench.data.text import MAWPS, read_question
from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.rows import Row

_COLUMNS = ("iIndex", "new_text")
_ARITHMETIC = re.compile(r"[-+*/().0-9]+")


def read_all(path: Path) -> list[Problem]:
    return [_problem(row, row.text("new_equation")) for row in read_rows(path, _COLUMNS)]


def read_explicit(path: Path) -> list[Problem]:
    """Read only what the authors' loaders keep: problems with one equation, `x = arithmetic`."""
    solved = ((row, _explicit_side(row)) for row in read_rows(path, _COLUMNS))
    return [_problem(row, written) for row, written in solved if written]


def _strings(row: Row, name: str) -> list[str]:
    values = row.get(name)
    return [str(value) for value in values] if isinstance(values, list) else []


def _explicit_side(row: Row) -> str | None:
    """The arithmetic of a row's only equation, if the other side is the bare unknown."""
    equations, asked = _strings(row, "lEquations"), _strings(row, "lQueryVars")
    if len(equations) != 1:
        return None
    unknowns = {"x", "X", *(asked if len(asked) == 1 else [])}
    left, _, right = equations[0].replace(" ", "").partition("=")
    for name, body in (left, right), (right, left):
        if name in unknowns and _ARITHMETIC.fullmatch(body):
            return body
    return None


def _problem(row: Row, written: str) -> Problem:
    question = read_question(row.text("iIndex"), row.text("new_text"), MAWPS)
    answer = gold_number(row, "lSolutions", "".join(_strings(row, "lSolutions")[:1]))
    equation, flaw = gold_equation(written, question, parse_as_published)
    return Problem(question, answer, equation, flaw, group=digest(masked_text(question)))
