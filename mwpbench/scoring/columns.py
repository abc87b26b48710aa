"""Deciding which columns of a file are the predictions, and reading them.

A column is scored if `--columns` names it, or else if it has a prediction's name. But people add
their predictions to a copy of the dataset, whose gold column is called `answer` too. So a file is
refused if a scored column agrees with the gold as a copy would, while any other column could be the
predictions.
"""

import re
import shlex
from collections.abc import Sequence
from itertools import compress

from mwpbench.data.dataset import Dataset
from mwpbench.data.gold import gold_value
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.locales import has_decimal_comma, in_english_notation
from mwpbench.expr.printing import to_infix
from mwpbench.problem import Problem
from mwpbench.scoring.judge import judge
from mwpbench.solver import Prediction
from mwpbench.tabular.numbers import numeric_column
from mwpbench.tabular.renaming import Renaming
from mwpbench.tabular.rows import Row, canonical

PREDICTED = ("answer", "response", "expression", "option")
# These columns have other roles. The one without a name is pandas's index.
_NEVER_PREDICTIONS = (
    *("", "id", "seed", "split", "group", "category"),
    *("numbers", "options", "flaw", "labelledby"),
)
# The share of problems on which a copy of the gold answers is right. Other editions have errata.
_AGREEMENT_OF_A_COPY = 0.9
# The same for a column that has not the gold's name, which a good model's could be.
_AGREEMENT_UNDER_ANOTHER_NAME = 0.97
_BARE_NUMBER = re.compile(r"-?[0-9][0-9.,]*(?:e[-+]?[0-9]+)?")
_ARITHMETIC = re.compile(r"[^a-mo-wyz]*[\d)] *[-+*/^] *[\d(Nn][^a-mo-wyz]*")


def scored_columns(rows: Sequence[Row], named: frozenset[str]) -> list[str]:
    """The columns to score: those that `--columns` has `named`, or else those with such a name."""
    if chosen := [name for name in PREDICTED if name in named]:
        return chosen
    present = [name for name in PREDICTED if any(row.has(name) for row in rows)]
    if not present:
        raise MwpbenchError(
            f"{rows[0].path}: it needs one of the columns {', '.join(PREDICTED)}; "
            "name another with --columns response=NAME"
        )
    if "answer" in present:  # it was read from the response
        return [name for name in present if name != "response"]
    return present


def read_predictions(
    rows: Sequence[Row], names: list[str], language: str
) -> list[tuple[Prediction, str | None]]:
    """Each row's prediction from the columns `names`, and its response as it is written."""
    column = "response" if "response" in names else "answer"
    answers = _answers(rows, column, language) if column in names else [None] * len(rows)
    predictions = []
    for row, answer in zip(rows, answers, strict=True):
        expression = row.optional_text("expression") if "expression" in names else None
        option = row.optional_text("option") if "option" in names else None
        raw = None if answer is None else row.get(column)
        given = "" if answer is None else answer
        prediction = Prediction(expression=expression, answer=given, option=option)
        predictions.append((prediction, raw if isinstance(raw, str) else None))
    return predictions


def _answers(rows: Sequence[Row], column: str, language: str) -> Sequence[str | float | None]:
    """Read a column of answers. Its bare numbers together show which decimal mark they have."""
    if not has_decimal_comma(language):
        return numeric_column(rows, column)
    cells = [row.optional_text(column) for row in rows]
    is_text = [isinstance(row.get(column), str) for row in rows]
    bare = "\n".join(c for c in compress(cells, is_text) if c and _BARE_NUMBER.fullmatch(c))
    answers: list[str | float | None] = []
    for cell, is_written in zip(cells, is_text, strict=True):
        number = None
        if cell and _BARE_NUMBER.fullmatch(cell):
            english = in_english_notation(cell, language, context=bare) if is_written else cell
            number = gold_value(english)
        answers.append(cell if number is None else number)
    return answers


def check_not_gold(
    rows: Sequence[Row],
    problems: Sequence[Problem],
    scored: list[str],
    dataset: Dataset,
    own: Renaming,
) -> None:
    """Refuse a file in which a scored column may be the gold, and another one the predictions.

    Args:
        own: The file's columns that `--columns` has named.
    """
    if rows[0].has("correct") and rows[0].has("equivalent"):  # outcomes, as `--save` writes them
        return
    renaming = dataset.contents.options.renaming if dataset.contents else Renaming()
    gold = renaming.only(["answer", "equation", "correct"])
    gold_names = {"answer", *(canonical(column) for _, column in gold.pairs)}
    with_roles = (*renaming.without(gold.roles).pairs, *own.pairs)
    others = {canonical(column) for _, column in with_roles}
    answerable = sum(problem.answer is not None for problem in problems)
    columns = dict.fromkeys(name for row in rows for name in row.fields)
    for suspect in scored:
        names = [name for name in columns if name not in (suspect, *_NEVER_PREDICTIONS, *others)]
        names = [name for name in names if _could_be_predictions(name, rows, problems)]
        if not names:
            continue
        least = _AGREEMENT_OF_A_COPY if suspect in gold_names else _AGREEMENT_UNDER_ANOTHER_NAME
        needed = least * max(1, answerable)
        verdicts = _verdicts(rows, problems, suspect, dataset, needed)
        if sum(verdicts) < needed:
            continue
        candidates = {name: _verdicts(rows, problems, name, dataset) for name in names}
        # A column that is as right as can be would give no other score.
        rivals = [n for n, its in candidates.items() if its != verdicts and sum(its) < answerable]
        if rivals:
            rivals.sort(key=lambda name: -sum(candidates[name]))
            raise _two_readings(rows, dict(own.pairs).get(suspect, suspect), rivals)


def _could_be_predictions(name: str, rows: Sequence[Row], problems: Sequence[Problem]) -> bool:
    """Whether a column is neither true-or-false marks nor a copy of what the dataset says."""
    if name == "option" and not any(problem.question.options for problem in problems):
        return False
    cells = [row.get(name) for row in rows]
    if all(str(cell).lower() in ("true", "false") for cell in cells):
        return False
    written = [_squeezed(str(cell or "")) for cell in cells]
    for field in _text, _equation, _correct_option:
        if any(written) and written == [_squeezed(field(problem)) for problem in problems]:
            return False
    return True


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _text(problem: Problem) -> str:
    return problem.question.text


def _equation(problem: Problem) -> str:
    return to_infix(problem.equation, problem.question.numbers) if problem.equation else ""


def _correct_option(problem: Problem) -> str:
    return problem.correct or ""


def _verdicts(
    rows: Sequence[Row],
    problems: Sequence[Problem],
    name: str,
    dataset: Dataset,
    needed: float = 0,
) -> list[bool]:
    """Which problems would be right if this column alone were scored.

    The list ends early once it is clear that fewer than `needed` would be.
    """
    role = _role(name, rows)
    try:
        alone = [row.with_field(role, row.get(name)) for row in rows]
        predictions = read_predictions(alone, [role], dataset.language)
    except MwpbenchError:  # such as a list of samples
        return []
    verdicts: list[bool] = []
    could_be_right = len(problems)
    for problem, (given, _) in zip(problems, predictions, strict=True):
        outcome = judge(problem, given, percent=dataset.percent, language=dataset.language)
        verdicts.append(bool(outcome.option_correct if role == "option" else outcome.correct))
        if not verdicts[-1]:
            could_be_right -= 1
        if could_be_right < needed:
            break
    return verdicts


def _role(name: str, rows: Sequence[Row]) -> str:
    """The role in which a column would be scored, by its name or else by what it holds."""
    if name in ("expression", "option"):
        return name
    formulas = sum(bool(_ARITHMETIC.fullmatch(str(row.get(name)))) for row in rows)
    return "expression" if name == "equation" or 2 * formulas > len(rows) else "response"


def _two_readings(rows: Sequence[Row], suspect: str, rivals: list[str]) -> MwpbenchError:
    """The refusal, which suggests the first of the `rivals`."""
    written = [next(row.as_written(name) for row in rows if row.has(name)) for name in rivals]
    return MwpbenchError(
        f"{rows[0].path}: its column '{suspect}' looks like the gold answers, and the predictions "
        f"could be in {', '.join(map(excerpt, written[:8]))}. Say which column to score: "
        f"--columns {_role(rivals[0], rows)}={shlex.quote(written[0])}, "
        f"or --columns {_role(suspect, rows)}={suspect}"
    )
