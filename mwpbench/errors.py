"""The error that users are meant to read, and help with wording it."""

import difflib
from collections.abc import Iterable


class MwpbenchError(Exception):
    """A fault in the input or the environment. The message says what is wrong and where."""


def unknown(kind: str, name: str, known: Iterable[str]) -> MwpbenchError:
    """The error for a mistyped name, with the nearest known one."""
    choices = sorted(known)
    nearest = _nearest(name, choices)
    hint = f" Did you mean '{nearest}'?" if nearest else ""
    listed = f" Choose from: {', '.join(choices)}." if len(choices) <= 12 or not nearest else ""
    return MwpbenchError(f"unknown {kind} '{name}'.{hint}{listed}")


def _nearest(name: str, choices: list[str]) -> str | None:
    # A dotted key also answers to its last part, so `epochs` finds `train.epochs`.
    aliases = {c.rpartition(".")[2].lower(): c for c in choices} | {c.lower(): c for c in choices}
    leaf = name.rpartition(".")[2].lower()
    if leaf in aliases:
        return aliases[leaf]
    matches = difflib.get_close_matches(name.lower(), aliases, n=1)
    return aliases[matches[0]] if matches else None


def excerpt(value: object, limit: int = 60) -> str:
    """A value quoted for a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[:limit]}…"
