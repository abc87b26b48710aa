"""A plug-in solver without torch. It always uses the operator that most often gave the answer."""

import json
from collections import Counter
from collections.abc import Sequence

from mwpbench import Example, Expr, Prediction, Question, RunContext, Slot


class Commonest:
    def __init__(self, context: RunContext) -> None:
        self.file = context.folder / "operator.json"
        self.analyses = context.analyses

    def fit(self, train: Sequence[Example], validation: Sequence[Example]) -> None:
        hits = Counter(
            operator
            for example in train
            for operator in "+-*/"
            if formula(operator).evaluate(example.question.numbers) == example.answer
        )
        self.operator = max("+-*/", key=lambda operator: hits[operator])
        self.file.write_text(json.dumps(self.operator))
        self.analyses["operators"] = dict(hits)  # for the report: see operators_section.py

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        return [Prediction(expression=formula(self.operator)) for _ in questions]

    def load(self) -> None:
        """Optional: it lets `mwpbench solve` use a finished run."""
        self.operator = json.loads(self.file.read_text())


def formula(operator: str) -> Expr:
    return Expr((operator, Slot(0), Slot(1)))
