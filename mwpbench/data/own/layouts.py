"""The layouts that the field already uses, each told by its columns."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mwpbench.data.chinese import language_of
from mwpbench.data.own import gsm8k
from mwpbench.data.own.columns import parse_equation, read_columns, typed_convention
from mwpbench.data.own.fields import answers_of, listed, question_of
from mwpbench.data.problem import Problem
from mwpbench.data.readers import mathqa, svamp
from mwpbench.data.readers.common import gold_equation
from mwpbench.data.records import Record, canonical
from mwpbench.data.text import MATH23K, TYPED, Convention
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import ExpressionError

_Records = Sequence[Record]

OURS, _TOOLKIT = "our columns", "MWPToolkit's layout"


@dataclass(frozen=True)
class Layout:
    """Unless it has a `reader`, its columns are those of the text, and then the answer's.

    Attributes:
        fits: Tells it from others that have the same columns.
        convention: For its texts, if not the one that `typed` names.
        typed, percent, metric: As in a Dataset.
    """

    name: str
    columns: tuple[str, ...]
    typed: str = "raw"
    fits: Callable[[_Records], bool] = lambda records: True
    reader: Callable[[_Records], list[Problem]] | None = None
    convention: Convention | None = None
    equation: Callable[[Record], str | None] = lambda record: record.optional_text("equation")
    ids: str = "id"
    category: str = "Type"
    percent: float = 0.01
    metric: str = "answer_accuracy"

    def typed_for(self, records: _Records) -> str:
        return typed_convention(records, self.columns[0]) if self.name == OURS else self.typed

    def read(self, records: _Records) -> list[Problem]:
        """The published sets have answers such as `Monday`. Such a problem has no value."""
        if self.reader:
            return self.reader(records)
        *text, answer = self.columns
        problems = []
        for record, (written, value) in zip(records, answers_of(records, answer), strict=True):
            if written is None and record.get(answer) != []:
                raise record.fault(f"'{answer}' is missing or empty")
            if written and value is None and answer == "ans":  # Ape210K has `(38-6)/2`
                with suppress(ExpressionError):
                    value = parse(written).evaluate()
            question = question_of(record, text, self.convention or TYPED[self.typed])
            tree, flaw = gold_equation(self.equation(record), question, parse_equation)
            category = record.label(self.category)
            problems.append(Problem(question, value, tree, flaw, category=category))
        return problems


def _holds(column: str, pattern: str, records: _Records) -> bool:
    return any(re.search(pattern, str(record.get(column))) for record in records)


def _is_chinese(records: _Records) -> bool:
    return language_of(str(record.get("original_text")) for record in records) == "zh"


def _mawps_equation(record: Record) -> str | None:
    return record.optional_text("new_equation") or " ; ".join(listed(record, "lEquations")) or None


def _read_gsm8k(records: _Records) -> list[Problem]:
    problems = Layout("", ("question", "answer"), "spelled").read(records)
    return [*map(gsm8k.with_equation, problems, (record.text("answer") for record in records))]


# The first that fits is taken.
LAYOUTS = (
    Layout(OURS, ("text", "answer"), reader=read_columns),
    Layout(OURS, ("text", "options", "correct"), reader=read_columns, metric="option_accuracy"),
    Layout(
        "MathQA's layout",
        ("Problem", "options", "correct"),
        "percent-apart",
        reader=lambda records: [mathqa.read_problem(r, r.text("id")) for r in records],
        percent=1.0,
        metric="option_accuracy",
    ),
    Layout(
        "SVAMP's layout with number slots",
        ("Question", "Numbers", "Answer"),
        "percent-apart",
        fits=partial(_holds, "Question", "number0"),
        reader=lambda records: svamp.read_problems(records, [r.text("id") for r in records]),
    ),
    Layout(
        "ASDiv's layout",
        ("Body", "Question", "Answer"),
        "spelled",
        fits=lambda records: records[0].has("Formula"),
        equation=lambda record: record.optional_text("Formula"),
        category="Solution-Type",
    ),
    Layout("SVAMP's layout", ("Body", "Question", "Answer"), "percent-apart"),
    Layout(
        "MAWPS's layout",
        ("sQuestion", "lSolutions"),
        "percent-apart",
        equation=_mawps_equation,
        ids="iIndex",
    ),
    Layout(
        "Math23K's layout",
        ("segmented_text", "ans"),
        # Ape210K has this column too, but in single characters, with its fractions in pieces.
        fits=partial(_holds, "segmented_text", r" [\u4e00-\u9fff]{2}"),
        convention=MATH23K,
    ),
    Layout(
        "Ape210K's layout",
        ("original_text", "ans"),
        fits=_is_chinese,
        equation=lambda record: (record.optional_text("equation") or "").replace(":", "/") or None,
    ),
    Layout(_TOOLKIT, ("original_text", "ans"), "percent-apart"),
    Layout(_TOOLKIT, ("segmented_text", "ans")),
    Layout(_TOOLKIT, ("text", "ans"), "percent-apart"),
    Layout(
        "GSM8K's layout",
        ("question", "answer"),
        "spelled",
        fits=partial(_holds, "answer", "####"),
        reader=_read_gsm8k,
    ),
    Layout(OURS, ("question", "answer"), reader=partial(read_columns, text="question")),
    Layout(OURS, ("problem", "answer"), reader=partial(read_columns, text="problem")),
)


def layout_of(records: _Records) -> Layout | None:
    present = {name for record in records for name in record.fields}
    possible = (layout for layout in LAYOUTS if present.issuperset(map(canonical, layout.columns)))
    return next((layout for layout in possible if layout.fits(records)), None)
