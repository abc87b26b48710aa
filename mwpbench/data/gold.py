"""Reading a dataset's gold answer. Unlike a model's response, it is read whole or not at all."""

import re

from mwpbench.expr.markup import plain_notation
from mwpbench.expr.quantities import Quantity, find_quantities
from mwpbench.tabular.numbers import MONTH

MAX_CHARACTERS = 20_000

_PLAIN = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]+)?")
# A worked solution marks its answer, and only the marked part is read.
_MARKED = re.compile(
    r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
    r"|(?:####|\banswer\s*(?:is\b:?|[:=])|答案[是为]?|答：)\s*(.*)",
    re.IGNORECASE,
)
_BEFORE = re.compile(
    r"""[\s$'"*(:：]*
    (?:.*(?:\b(?:is|are|was|were|has|have|had|costs?|needs?|gets?)|[是为有共剩])\s*)?
    (?:about|approx\.?|approximately|[≈~+]|大?约|rs\.?|usd|eur|gbp|rmb|us|[￥])?[\s$*]*""",
    re.IGNORECASE | re.VERBOSE,
)
# In English, French, German, Spanish, Italian, Portuguese, Dutch, Polish, Swedish and Russian.
_OPERATIONS = """squared cubed factorial power root plus minus or than not half halves thirds
    fourths fifths sixths sevenths eighths ninths tenths hundredths pi k bn mn mio mrd mill?"""
_AFTER = re.compile(
    rf"""(?-i:[xyiMB])\b|[-/.][^\W\d]{{3}}\b|[!+^×÷<>-]\s*$|\s*[多余半成折]|.*(?:[‰√\\]|以[上下])
    |.*\b(?:{MONTH}|{"|".join(_OPERATIONS.split())})\b""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def read_gold(cell: str, question: str = "") -> Quantity | None:
    """Read the one number in an answer cell; None if anything in it might mean otherwise.

    A unit may follow the number, and `x =`, "about" or "There are" may come before it. A second
    number, a month or a word such as "squared" may not.
    """
    if len(cell) > MAX_CHARACTERS:
        return None
    text = plain_notation(cell)
    if marked := _MARKED.findall(text):
        text = "".join(marked[-1])
    text = re.sub(r"^\s*- ", "-", text.rpartition("=")[2])
    found = find_quantities(text, question)
    if len(found) > 1:  # the 一 of 一共 and the "one" of "each one" are no second number
        found = [q for q in found if text[q.start : q.end] not in ("one", "一")]
    if len(found) != 1 or found[0].number is None or re.search("[0-9]:[0-9]", text):
        return None
    (quantity,) = found
    whole = _BEFORE.fullmatch(text[: quantity.start]) and not _AFTER.match(text[quantity.end :])
    return quantity if whole else None


def gold_value(cell: str, question: str = "") -> float | None:
    """The value that `read_gold` finds, with 20% as 0.2."""
    if _PLAIN.fullmatch(cell):
        return float(cell)
    quantity = read_gold(cell, question)
    return quantity.value(0.01) if quantity else None
