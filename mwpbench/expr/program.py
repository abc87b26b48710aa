"""Parsing MathQA's `linear_formula`: steps such as `add(n0,n1)|divide(#0,const_2)`."""

import math
import re
from functools import cache

from mwpbench.errors import excerpt
from mwpbench.expr.parse import parse
from mwpbench.expr.tree import Expr, ExpressionError, Slot, Symbol

# Every operation that the five operators can spell, over its arguments N0, N1, N2.
_OPERATIONS = {
    "add": "N0 + N1",
    "subtract": "N0 - N1",
    "multiply": "N0 * N1",
    "divide": "N0 / N1",
    "power": "N0 ^ N1",
    "sqrt": "N0 ^ 0.5",
    "inverse": "1 / N0",
    "negate": "0 - N0",
    "negate_prob": "1 - N0",
    "speed": "N0 / N1",
    "stream_speed": "(N0 + N1) / 2",
    "speed_in_still_water": "(N0 + N1) / 2",
    "p_after_gain": "N1 * (1 + N0 / 100)",
    "original_price_before_gain": "N1 * 100 / (100 + N0)",
    "original_price_before_loss": "N1 * 100 / (100 - N0)",
    "circle_area": "pi * N0 ^ 2",
    "circumface": "2 * pi * N0",
    "diagonal": "(N0 ^ 2 + N1 ^ 2) ^ 0.5",
    "quadrilateral_area": "N0 * (N1 + N2) / 2",
    "rectangle_area": "N0 * N1",
    "rectangle_perimeter": "2 * (N0 + N1)",
    "rhombus_area": "N0 * N1 / 2",
    "rhombus_perimeter": "4 * N0",
    "square_area": "N0 ^ 2",
    "square_perimeter": "4 * N0",
    "square_edge_by_area": "N0 ^ 0.5",
    "square_edge_by_perimeter": "N0 / 4",
    "triangle_area": "N0 * N1 / 2",
    "triangle_area_three_edges": "((N0+N1+N2) * (N1+N2-N0) * (N0+N2-N1) * (N0+N1-N2)) ^ 0.5 / 4",
    "triangle_perimeter": "N0 + N1 + N2",
    "cube_edge_by_volume": "N0 ^ (1 / 3)",
    "surface_cube": "6 * N0 ^ 2",
    "surface_cylinder": "2 * pi * N0 * (N0 + N1)",
    "surface_rectangular_prism": "2 * (N0 * N1 + N0 * N2 + N1 * N2)",
    "surface_sphere": "4 * pi * N0 ^ 2",
    "volume_cone": "pi * N0 ^ 2 * N1 / 3",
    "volume_cube": "N0 ^ 3",
    "volume_cylinder": "pi * N0 ^ 2 * N1",
    "volume_rectangular_prism": "N0 * N1 * N2",
    "volume_sphere": "4 / 3 * pi * N0 ^ 3",
}
_NAMED_CONSTANTS = {"const_pi": math.pi, "const_deg_to_rad": math.pi / 180}
_STEP = re.compile(r"(\w+)\(([^()]*)\)")
_ARGUMENT = re.compile(
    r"n(?P<slot>[0-9]{1,4})|#(?P<step>[0-9]{1,4})|(?:const_)?(?P<value>[0-9]+(?:[_.][0-9]+)?)"
)


def parse_program(text: str) -> Expr:
    """Parse steps into one tree. Raises ExpressionError, also for `factorial`, `gcd` and such."""
    steps: list[Expr] = []
    for step in filter(None, "".join(text.split()).split("|")):
        call = _STEP.fullmatch(step)
        if call is None:
            raise ExpressionError(f"{excerpt(step)} is not a step")
        steps.append(_apply(call[1], [_argument(word, steps) for word in call[2].split(",")]))
    if not steps:
        raise ExpressionError("it has no steps")
    return steps[-1]


@cache
def _definition(name: str) -> tuple[Expr, int]:
    """An operation's expression, and how many arguments it takes."""
    if name not in _OPERATIONS:
        raise ExpressionError(f"{excerpt(name)} cannot be written with + - * / ^")
    body = parse(_OPERATIONS[name])
    return body, len({symbol for symbol in body.prefix if isinstance(symbol, Slot)})


def _apply(name: str, arguments: list[tuple[Symbol, ...]]) -> Expr:
    body, arity = _definition(name)
    if len(arguments) != arity:
        raise ExpressionError(f"{name} takes {arity} arguments, not {len(arguments)}")
    symbols: list[Symbol] = []
    for symbol in body.prefix:
        symbols += arguments[symbol.index] if isinstance(symbol, Slot) else [symbol]
    return Expr(tuple(symbols))


def _argument(word: str, steps: list[Expr]) -> tuple[Symbol, ...]:
    if word in _NAMED_CONSTANTS:
        return (_NAMED_CONSTANTS[word],)
    argument = _ARGUMENT.fullmatch(word)
    if argument is None or (argument["step"] and int(argument["step"]) >= len(steps)):
        raise ExpressionError(f"{excerpt(word)} is not a number, a constant or an earlier step")
    if argument["slot"]:
        return (Slot(int(argument["slot"])),)
    if argument["step"]:
        return steps[int(argument["step"])].prefix
    return (float(argument["value"].replace("_", ".")),)
