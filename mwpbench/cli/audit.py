"""A dataset's audit as a table, with a column for each part."""

from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

_SENSES = {"exact": "word for word", "masked": "with numbers masked"}
_PLACES = {"train": "the training part", "other_folds": "another fold"}
_FLAWS = {
    "no_numeric_answer": "Answer has no number",
    "no_usable_equation": "No usable equation",
    "equation_misses_answer": "Equation misses the answer",
    "equation_misses_option": "Equation is nearest to a wrong option",
    "option_without_number": "Some option has no number",
    "gold_option_repeated": "Another option has the gold value",
}


def audit_text(audit: dict[str, Any]) -> str:
    columns = {name: dict(_rows(part)) for name, part in audit["parts"].items()}
    labels = max(columns.values(), key=len)
    rows = [[label, *(column.get(label, "") for column in columns.values())] for label in labels]
    sides = ["left", *["right"] * len(columns)]
    blocks = [tabulate(rows, [audit["dataset"], *columns], disable_numparse=True, colalign=sides)]
    if audit["train_file"]:
        blocks.append(f"The training part is {audit['train_file']}.")
    blocks += (f"Not audited: {part}, since {why}" for part, why in audit["unavailable"].items())
    return "\n\n".join([*blocks, "--json lists the ids of the flawed problems."])


def _rows(part: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Problems", f"{part['problems']:,}"
    for sense, count in part["distinct"].items():
        yield f"Distinct, {_SENSES[sense]}", f"{count:,}"
    for place, counts in part["overlap"].items():
        for sense, count in counts.items():
            label = f"Also in {_PLACES.get(place, place)}, {_SENSES[sense]}"
            yield label, f"{count:,} ({count / part['problems']:.1%})"
    for flaw, ids in part["flaws"].items():
        yield _FLAWS[flaw], f"{len(ids):,}"
    for source, scores in part["ceilings"].items():
        for metric, score in scores.items():
            yield f"Ceiling: {metric} of the {source}".replace("_", " "), f"{score:.1%}"
