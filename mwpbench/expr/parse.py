"""The one parser for written expressions."""

import math
import re
from collections.abc import Iterator

from mwpbench.errors import excerpt
from mwpbench.expr.numerals import (
    BRACKETED_FRACTION,
    DECIMAL,
    EXPONENT,
    normalise,
    numeral_value,
)
from mwpbench.expr.tree import OPERATORS, Expr, ExpressionError, Slot, Symbol

MAX_CHARACTERS = 20_000

_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>[0-9]+{BRACKETED_FRACTION}|{DECIMAL}{EXPONENT}?(?:\s*%)?)
      | (?:number|temp_|N_?|n)(?P<slot>[0-9]{{1,4}})\b
      | (?P<pi>pi\b|π)
      | (?P<sign>\*\*|[-+*/^×÷·()\[\]{{}}])
      | (?P<stray>\S+)
    )""",
    re.VERBOSE,
)
_UNKNOWN = re.compile(r"\s*(?:[^\W\d]+|\?)\s*")
_SPELLINGS = {"**": "^", "×": "*", "·": "*", "÷": "/", "[": "(", "{": "(", "]": ")", "}": ")"}
_NEGATE = "negate"
_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "*": 2, "/": 2, _NEGATE: 3, "^": 4}

_Subtree = tuple[Symbol, ...]


def parse(text: str, *, percent: float = 0.01, powers_leftwards: bool = False) -> Expr:
    """Read an infix or prefix expression, alone or as one side of `x = …`.

    Leaves are numbers (`3`, `1,200.5`, `20%`, `1(1/2)`) or slots (`N0`, `number0`). `percent` is
    what a % multiplies by. `2^3^2` is `2^(3^2)`, unless `powers_leftwards`. Raises ExpressionError.
    """
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"it is longer than {MAX_CHARACTERS} characters")
    body = _known_side(" ".join(normalise(text).split()))  # patterns backtrack over long gaps
    # Prefix is tried first; only oddities such as `- 5 -3` could be read both ways.
    prefix = _as_prefix(body, percent)
    if prefix is not None:
        return prefix
    return Expr(_infix(_tokens(body, percent), powers_leftwards))


def _known_side(text: str) -> str:
    """Strip `x =` or `= x` from an equation."""
    match text.split("="):
        case [body]:
            return body
        case [name, body] if _UNKNOWN.fullmatch(name):
            return body
        case [body, name] if _UNKNOWN.fullmatch(name):
            return body
    raise ExpressionError("it is not of the form `x = arithmetic`")


def _tokens(text: str, percent: float) -> Iterator[Symbol]:
    for token in _TOKEN.finditer(text.rstrip()):
        if token["number"]:
            value = numeral_value(token["number"], percent=percent)
            if value is None:
                raise ExpressionError(f"{excerpt(token['number'])} has no finite value")
            yield value
        elif token["slot"]:
            yield Slot(int(token["slot"]))
        elif token["pi"]:
            yield math.pi
        elif token["sign"]:
            yield _SPELLINGS.get(token["sign"], token["sign"])
        else:
            raise ExpressionError(f"{excerpt(token['stray'])} is not a number or an operator")


def _as_prefix(text: str, percent: float) -> Expr | None:
    """Read text as a prefix expression with spaces between its symbols; None if it is not one."""
    symbols: list[Symbol] = []
    for word in text.split():
        match list(_tokens(word, percent)):
            case [symbol]:
                symbols.append(symbol)
            case ["-", float(value)]:
                symbols.append(-value)
            case _:
                return None
    try:
        return Expr(tuple(symbols))
    except ExpressionError:
        return None


def _infix(tokens: Iterator[Symbol], powers_leftwards: bool) -> _Subtree:
    """Convert infix to prefix by the shunting-yard algorithm, which needs no recursion."""
    operands: list[_Subtree] = []
    waiting: list[str] = []

    def reduce(precedence: int) -> None:
        while waiting and _PRECEDENCE[waiting[-1]] >= precedence:
            name, right = waiting.pop(), operands.pop()
            operands.append(_negated(right) if name == _NEGATE else (name, *operands.pop(), *right))

    wants_operand = True
    for token in tokens:
        if wants_operand:
            if not isinstance(token, str):
                operands.append((token,))
                wants_operand = False
            elif token in "(-":
                waiting.append(_NEGATE if token == "-" else token)
            elif token != "+":
                raise ExpressionError(f"an operand is missing before {token!r}")
        elif token == ")":
            reduce(1)
            if not waiting:
                raise ExpressionError("a bracket is closed but never opened")
            waiting.pop()
        elif isinstance(token, str) and token in OPERATORS:
            if token != "^" or powers_leftwards:  # else an earlier power waits for this one
                reduce(_PRECEDENCE[token])
            waiting.append(token)
            wants_operand = True
        else:
            raise ExpressionError("an operator is missing between two operands")
    if wants_operand:
        raise ExpressionError("an operand is missing at the end")
    reduce(1)
    if waiting:
        raise ExpressionError("a bracket is opened but never closed")
    return operands[0]


def _negated(subtree: _Subtree) -> _Subtree:
    match subtree:
        case (float(value),):
            return (-value,)
    return ("-", 0.0, *subtree)
