"""Comparing two answers."""

_ABSOLUTE = 1e-4
_SHARE_OF_A_SMALL_ANSWER = 0.01
_RELATIVE_FLOAT_ERROR = 1e-14
_AROUND_ZERO = 1e-9  # what is left when large numbers should cancel


def same_answer(value: float | None, gold: float | None, rounding: float = 0.0) -> bool:
    """Whether `value` equals the gold answer, within a tolerance that suits the answer's size.

    The tolerance is 0.0001, but at most 1% of the answer, and never less than floating-point
    arithmetic loses. Nothing equals a missing value, not even another.

    Args:
        rounding: How far the true answer may be from `gold`, if that was rounded.
    """
    if value is None or gold is None:
        return False
    if gold == 0:
        return abs(value) < _AROUND_ZERO
    if rounding and abs(value - gold) <= rounding * (1 + 1e-9):  # 3.125 rounds to 3.13
        return True
    tolerance = min(_ABSOLUTE, _SHARE_OF_A_SMALL_ANSWER * abs(gold))
    return abs(value - gold) < max(tolerance, _RELATIVE_FLOAT_ERROR * abs(gold))
