"""Problems that are duplicates or share a template: finding them, and keeping them together."""

from collections.abc import Iterable, Sequence

from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text

_DROPPED = str.maketrans("", "", " '’.,-")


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


DUPLICATE_KEYS = {"exact": exact_keys, "masked": template_keys}


def occur_in(problems: Sequence[Problem], others: Sequence[Problem], kind: str) -> list[bool]:
    """For each problem, whether `others` has a duplicate of this kind: `exact` or `masked`."""
    keys = DUPLICATE_KEYS[kind]([*others, *problems])
    known = set(keys[: len(others)])
    return [key in known for key in keys[len(others) :]]


def hold_out(
    problems: list[Problem], seed: int | str, share: float
) -> tuple[list[Problem], list[Problem]]:
    """Split problems into (kept, held out), with about `share` of them held out.

    Problems that share a template or a group stay together; if all do, all are held out. A hash of
    the seed and the texts decides, so the problems' order does not.
    """
    clusters = _clusters(problems, seed)
    held: set[int] = set()
    for key in sorted(clusters)[:-1] or clusters:
        if len(held) >= len(problems) / (1 / share):
            break
        held.update(clusters[key])
    kept = [problem for at, problem in enumerate(problems) if at not in held]
    return kept, [problems[at] for at in sorted(held)]


def _clusters(problems: list[Problem], seed: int | str) -> dict[str, list[int]]:
    """Cluster the positions of problems that share a template or group, by smallest text hash."""
    keys = [digest([seed, masked_text(problem.question)]) for problem in problems]
    parents = {key: key for key in keys}

    def root(key: str) -> str:
        while parents[key] != key:
            parents[key] = key = parents[parents[key]]
        return key

    first_of_group: dict[str, str] = {}
    for key, problem in zip(keys, problems, strict=True):
        if problem.group is not None:
            least, other = sorted((root(key), root(first_of_group.setdefault(problem.group, key))))
            parents[other] = least
    clusters: dict[str, list[int]] = {}
    for at, key in enumerate(keys):
        clusters.setdefault(root(key), []).append(at)
    return clusters
