"""Keys by which problems are duplicates: word for word, or with their numbers masked."""

from collections.abc import Iterable, Sequence

from mwpbench.problem import Problem, masked_text


def exact_keys(problems: Iterable[Problem]) -> list[str]:
    """Each problem's text without case and spacing."""
    return ["".join(problem.question.text.casefold().split()) for problem in problems]


def template_keys(problems: Sequence[Problem]) -> list[str]:
    """Each problem's text without case, spacing, punctuation and numbers.

    Exact duplicates always get one key, even if their datasets find their numbers differently.
    """
    templates: dict[str, str] = {}
    return [
        templates.setdefault(key, masked_text(problem.question).translate(_DROPPED))
        for key, problem in zip(exact_keys(problems), problems, strict=True)
    ]


_DROPPED = str.maketrans("", "", " '’.,-")
DUPLICATE_KEYS = {"exact": exact_keys, "masked": template_keys}


def occur_in(problems: Sequence[Problem], others: Sequence[Problem], kind: str) -> list[bool]:
    """For each problem, whether one of `others` is its duplicate in this kind."""
    keys = DUPLICATE_KEYS[kind]([*others, *problems])
    known = set(keys[: len(others)])
    return [key in known for key in keys[len(others) :]]
