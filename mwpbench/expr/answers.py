"""Comparing two answers."""

_ABSOLUTE = 1e-4
_SHARE_OF_A_SMALL_ANSWER = 0.01
_FLOAT_ERROR = 1e-14  # relative to the size of the numbers; of an answer near 0, taken as 100


def same_answer(value: float | None, gold: float | None) -> bool:
    """Whether `value` equals the gold answer, within a tolerance that suits the answer's size.

    The tolerance is 0.0001, but at most 1% of the answer, and never less than floating-point
    arithmetic loses. Nothing equals a missing value, not even another.
    """
    if value is None or gold is None:
        return False
    tolerance = min(_ABSOLUTE, _SHARE_OF_A_SMALL_ANSWER * abs(gold))
    return abs(value - gold) < max(tolerance, _FLOAT_ERROR * (abs(gold) or 100))
