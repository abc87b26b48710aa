"""Setting problems aside, each with all its relatives."""

from mwpbench.files import digest
from mwpbench.problem import Problem, masked_text


def hold_out(
    problems: list[Problem], seed: int | str, share: float
) -> tuple[list[Problem], list[Problem]]:
    """Those kept and those held. A hash of the texts decides, so their order does not.

    Twins stay together, and so do groups. If all are related, all are held.
    """
    families = _families(problems, seed)
    held: set[int] = set()
    for key in sorted(families)[:-1] or families:
        if len(held) >= len(problems) / (1 / share):
            break
        held.update(families[key])
    kept = [problem for row, problem in enumerate(problems) if row not in held]
    return kept, [problems[row] for row in sorted(held)]


def _families(problems: list[Problem], seed: int | str) -> dict[str, list[int]]:
    """Each goes by the least hash of its texts."""
    keys = [digest([seed, masked_text(problem.question)]) for problem in problems]
    leaders = {key: key for key in keys}

    def leader(key: str) -> str:
        while leaders[key] != key:
            leaders[key] = key = leaders[leaders[key]]
        return key

    met: dict[str, str] = {}
    for key, problem in zip(keys, problems, strict=True):
        if problem.group is not None:
            least, other = sorted((leader(key), leader(met.setdefault(problem.group, key))))
            leaders[other] = least
    families: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        families.setdefault(leader(key), []).append(row)
    return families
