"""What the readers share."""

from collections.abc import Callable, Sequence

from mwpbench.data.gold import gold_value
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.binding import bind
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError, Slot
from mwpbench.problem import Question
from mwpbench.tabular.numbers import numeric_column
from mwpbench.tabular.rows import Row

MAX_TOKENS = 2_000
MAX_NUMBERS = 200
NO_EQUATION = "no equation is given"


def check_size(question: Question, where: str) -> None:
    if len(question.tokens) > MAX_TOKENS or len(question.numbers) > MAX_NUMBERS:
        raise MwpbenchError(
            f"{where}: the text is past the limit of {MAX_TOKENS} tokens or {MAX_NUMBERS} numbers"
        )


def gold_equation(
    written: str | None, question: Question, read: Callable[[str], Expr] = parse
) -> tuple[Expr | None, str | None]:
    """Parse a gold equation and bind it to the question's numbers: (tree, None) or (None, why).

    A flawed equation is no error: the problem is still tested by its answer.
    """
    if written is None:
        return None, NO_EQUATION
    try:
        expression = read(written)
    except ExpressionError as error:
        return None, f"{excerpt(written)}: {error}"
    slots = [symbol.index for symbol in expression.prefix if isinstance(symbol, Slot)]
    if max(slots, default=-1) >= len(question.numbers):
        return None, f"{excerpt(written)}: the text has only {len(question.numbers)} numbers"
    return bind(expression, question.numerals), None


def parse_as_published(written: str) -> Expr:
    """Parse an equation of Math23K or MAWPS, whose solvers' code reads `2^3^2` as `(2^3)^2`."""
    return parse(written, powers_leftwards=True)


def gold_number(row: Row, name: str, written: str | None, question: str = "") -> float:
    """Read `written`, the text of the row's field `name`, as a number, or raise an error there."""
    value = gold_value(written or "", question)
    if value is None:
        raise row.error(f"'{name}' should hold a number, not {excerpt(written or '')}")
    return value


def gold_answers(rows: Sequence[Row], name: str, text: str) -> list[float]:
    """Read the column `name` as numbers. The column `text` has the questions that they answer."""
    column = zip(rows, numeric_column(rows, name), strict=True)
    return [gold_number(r, name, written, r.text(text)) for r, written in column]
