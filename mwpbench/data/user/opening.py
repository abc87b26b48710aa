"""From a user's files to a Dataset: read, checked and split."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from mwpbench.data.arrow import as_row
from mwpbench.data.chinese import language_of, segmented
from mwpbench.data.dataset import Contents, Dataset, Part
from mwpbench.data.families import hold_out
from mwpbench.data.gold import read_gold
from mwpbench.data.readers.common import NO_EQUATION, check_size
from mwpbench.data.user.layouts import LAYOUTS, MATHQA, OURS, Layout, choose_layout
from mwpbench.data.user.origins import Origin, locate
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.expr.answers import same_answer
from mwpbench.expr.quantities import ASKS_FOR_PERCENTAGE
from mwpbench.files import digest, json_line
from mwpbench.problem import Problem, masked_text
from mwpbench.tabular.reading import read_records
from mwpbench.tabular.renaming import Renaming
from mwpbench.tabular.rows import Record, check_count, split_named
from mwpbench.tabular.user_file import UserFile

_TEST_SHARE = 0.2
_IDS_SHOWN = 3


@dataclass(frozen=True)
class _Read:
    layout: Layout
    typed: str
    percent: float
    parts: dict[str, list[Problem]]
    protocol: str
    seeded: bool
    labelled_by: str | None
    renamed: frozenset[str]


def open_dataset(given: str, built_in: Collection[str], renaming: Renaming) -> Dataset:
    origin = replace(locate(given, built_in), renaming=renaming)
    return _dataset(origin, tuple(UserFile.open(path) for path, _ in origin.files))


@lru_cache(maxsize=8)
def _dataset(origin: Origin, files: tuple[UserFile, ...]) -> Dataset:
    read = _read(origin, files)
    problems = [problem for part in read.parts.values() for problem in part]
    salt = [1.0 if read.layout.name == MATHQA else 0.01, read.layout.metric]  # fixed by run ids
    hashed = hashlib.sha256(json_line(salt).encode())
    for name, part in read.parts.items():
        for problem in part:
            hashed.update(json_line([name, as_row(replace(problem, flaw=None))]).encode())
    language = language_of(problem.question.text for problem in problems)
    sizes = ", ".join(f"{len(part):,} {name}" for name, part in read.parts.items())
    summary = (
        f"{origin.name}: {len(problems):,} problems in {read.layout.name}, in "
        f"{'Chinese' if language == 'zh' else 'English'}; {sizes} ({read.protocol}). "
        f"An answer of 20% is read as {20 * read.percent:g}."
    )
    contents = Contents(
        digest=hashed.hexdigest(),
        notes=(summary, *_oddities(problems)),
        seeded=read.seeded,
        has_equations=any(problem.equation for problem in read.parts.get("train", [])),
        labelled_by=read.labelled_by,
        renamed=read.renamed,
    )
    return Dataset(
        name=origin.name,
        title=origin.name,
        language=language,
        protocol=f"{read.protocol} (contents {contents.digest[:8]})",
        licence="the user's own",
        citation="",
        parts={
            name: Part(partial(_problems, origin, files, name), (), len(part))
            for name, part in read.parts.items()
        },
        typed=read.typed,
        percent=read.percent,
        metric=read.layout.metric,
        contents=contents,
    )


def _problems(origin: Origin, files: tuple[UserFile, ...], part: str) -> list[Problem]:
    """Segmenting is slow, so it waits until here, after which the part is cached."""
    return [replace(p, question=segmented(p.question)) for p in _read(origin, files).parts[part]]


@lru_cache(maxsize=1)
def _read(origin: Origin, files: tuple[UserFile, ...]) -> _Read:
    records = _records(origin, files)
    layout, splits = choose_layout(records), splits_of(records)
    renamed = origin.renaming.roles_in(records)
    records = with_ids(records, splits, layout)
    problems = layout.read(records)
    with_options = sum(bool(problem.question.options) for problem in problems)
    parts: dict[str, list[Problem]] = {"train": [], "valid": [], "test": []}
    for record, split, problem in zip(records, splits, problems, strict=True):
        check_size(problem.question, f"{record.path}, {record.place}")
        if with_options and not problem.question.options:
            raise record.fault(f"it has no options, but {with_options:,} other problems do")
        group = problem.group or digest(masked_text(problem.question))
        parts[split or "train"].append(replace(problem, group=group))
    protocol, seeded = "the file's own split", not (parts["valid"] or parts["test"])
    if seeded:
        protocol = "a seeded fifth is for testing, twins together"
        parts["train"], parts["test"] = hold_out(parts["train"], "test", _TEST_SHARE)
    elif not parts["test"]:
        protocol += ", with its validation part as the test set"
        parts["test"] = parts.pop("valid")
    makers = sorted({maker for record in records if (maker := record.optional_text("labelled_by"))})
    filled = {name: part for name, part in parts.items() if part}
    labelled_by = "; ".join(makers)[:200] or None
    typed = layout.typed_for(records)
    percent = _percent(records, problems, layout, typed)
    return _Read(layout, typed, percent, filled, protocol, seeded, labelled_by, renamed)


def _percent(records: list[Record], problems: list[Problem], layout: Layout, typed: str) -> float:
    """How the dataset's answers write 1%: as 0.01, or as 1.

    An answer with a percent sign shows the first. Otherwise the answers to "What percent …?"
    decide, and without any, how the layout's texts are read.
    """
    cells = (str(record.get(layout.columns[-1])).rpartition("####")[2] for record in records)
    signed = (read_gold(cell) for cell in cells if re.search("[%％]|per ?cent|百分之", cell))
    if any(quantity and quantity.is_percentage for quantity in signed):
        return 0.01
    asked = [p.answer for p in problems if p.answer and ASKS_FOR_PERCENTAGE.search(p.question.text)]
    if asked:
        return 1.0 if 2 * sum(abs(answer) > 1 for answer in asked) > len(asked) else 0.01
    return 0.01 if typed == "raw" and layout.metric != "option_accuracy" else 1.0


def _records(origin: Origin, files: tuple[UserFile, ...]) -> list[Record]:
    records: list[Record] = []
    wanted = [layout.columns for layout in LAYOUTS]
    several = len({split for _, split in origin.files}) > 1
    for file, (_, split) in zip(files, origin.files, strict=True):
        own = file.read(
            lambda path: read_records(path, *wanted, renaming=origin.renaming, may_be_empty=True)
        )
        # A lone split is only the name that `datasets` gives to any table.
        named = split and (several or not any(record.has("split") for record in own[:1]))
        records += (record.with_field("split", split) for record in own) if named else own
        check_count(origin.name, len(records))
    if not records:
        raise MwpbenchError(
            f"{files[0].path if len(files) == 1 else origin.name}: it holds no records"
        )
    return records


def splits_of(records: Sequence[Record]) -> list[str | None]:
    """Each record's split: `train`, `valid` or `test`; or None, if no record names one."""
    written = [record.optional_text("split") for record in records]
    if not any(written):
        return written
    for record, word in zip(records, written, strict=True):
        if not split_named(word or ""):
            raise record.fault(f"'split' should be train, valid or test, not {excerpt(word or '')}")
    return [split_named(word or "") for word in written]


def with_ids(
    records: Sequence[Record], splits: Sequence[str | None], layout: Layout
) -> list[Record]:
    """Give each record an `id`. Without any, they are numbered from 1.

    Splits may repeat each other's ids. Some published sets repeat an id within a split, and
    there the second is `id#2`.
    """
    ids = [record.label(layout.ids) for record in records]
    if not any(ids):
        ids = [str(number) for number in range(1, len(records) + 1)]
    namesakes: dict[tuple[str | None, str], list[Record]] = {}
    named = []
    for record, split, name in zip(records, splits, ids, strict=True):
        if name is None:
            raise record.fault(f"'{layout.ids}' is missing or empty, though others have one")
        while earlier := namesakes.setdefault((split, name), []):
            if layout.name == OURS:
                raise record.fault(f"the id {excerpt(name)} is that of {earlier[0].place} too")
            earlier.append(record)
            name = f"{name}#{len(earlier)}"
        earlier.append(record)
        named.append(record.with_field("id", name))
    return named


def _oddities(problems: Sequence[Problem]) -> Iterator[str]:
    """Nothing is dropped for any of these."""
    some_equations = any(problem.flaw != NO_EQUATION for problem in problems)
    tests: dict[str, Callable[[Problem], object]] = {
        "No numeric answer, so always wrong by value": lambda p: p.answer is None,
        "No number was found in the text": lambda p: not p.question.numbers,
        "No usable equation, so not for supervised training": lambda p: some_equations and p.flaw,
        "The equation misses the answer": lambda p: (
            p.equation
            and p.answer is not None
            and not same_answer(p.equation.evaluate(p.question.numbers), p.answer)
        ),
        "The equation has a number that the text lacks, which is taken as a constant": lambda p: (
            p.equation and any(isinstance(s, float) and s != 1 for s in p.equation.prefix)
        ),
    }
    for what, applies in tests.items():
        if found := [problem for problem in problems if applies(problem)]:
            ids = ", ".join(excerpt(problem.question.id) for problem in found[:_IDS_SHOWN])
            more = f" and {len(found) - _IDS_SHOWN:,} more" * (len(found) > _IDS_SHOWN)
            why = f" (the first: {found[0].flaw})" if what.startswith("No usable") else ""
            yield f"  {what}: {ids}{more}{why}."
