"""The commands about datasets and predictions."""

import sys
from argparse import Namespace
from typing import Any

import mwpbench
from mwpbench.cli.output import print_figures, print_json
from mwpbench.config.overrides import parse_overrides
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.expr.printing import to_infix
from mwpbench.files import json_line

_TRAIN_FILE = "dataset.train_file"


def list_datasets(arguments: Namespace) -> int:
    from mwpbench.data.catalog import DATASETS

    fields = ("name", "title", "language", "protocol", "folds", "licence", "citation")
    entries: list[dict[str, Any]] = [
        {name: getattr(dataset, name) for name in fields}
        | {"problems": {name: part.size for name, part in dataset.parts.items()}}
        | {"files": sorted({s.url for part in dataset.all_parts.values() for s in part.sources})}
        for dataset in DATASETS.values()
    ]
    if arguments.json:
        print_json(entries)
        return 0
    for entry in entries:
        sizes = ", ".join(f"{part} {size:,}" for part, size in entry["problems"].items())
        print(f"{entry['name']}: {entry['title']} ({entry['language']}), {entry['protocol']}")
        print(
            f"  problems: {sizes}\n  licence:  {entry['licence']}\n  citation: {entry['citation']}"
        )
    return 0


def fetch(arguments: Namespace) -> int:
    """Each part that can be had is prepared, even if another cannot."""
    from mwpbench.data.catalog import DATASETS
    from mwpbench.data.knowledge_bases import BASES, KnowledgeSource
    from mwpbench.data.store import Corpus

    name = arguments.dataset.lower()
    if name not in DATASETS:
        if name not in BASES:
            raise unknown("dataset", arguments.dataset, {*DATASETS, *BASES})
        base = KnowledgeSource(name).load()
        print(f"{base.title}: {len(base.pairs):,} pairs of words")
        return 0
    corpus = Corpus.open(arguments.dataset, _train_file(arguments.overrides))
    errors = []
    for part in corpus.dataset.all_parts:
        try:
            problems = corpus.load(part)
        except MwpbenchError as error:
            errors.append(error)
            continue
        flawed = sum(problem.flaw is not None for problem in problems)
        note = f" ({flawed:,} without a usable equation)" if flawed else ""
        print(f"{corpus.name} {part}: {len(problems):,} problems{note} in {corpus.prepare(part)}")
    if errors:
        raise errors[0]
    return 0


def export(arguments: Namespace) -> int:
    train_file = _train_file(arguments.overrides)
    problems = mwpbench.load_problems(
        arguments.dataset, arguments.split, arguments.fold, train_file=train_file
    )
    sys.stdout.buffer.writelines(json_line(_exported(problem)).encode() for problem in problems)
    return 0


def audit(arguments: Namespace) -> int:
    from mwpbench.cli.audit import audit_text

    found = mwpbench.audit_dataset(
        arguments.dataset, train_file=_train_file(arguments.overrides), against=arguments.against
    )
    if arguments.json:
        print_json(found)
    else:
        print(audit_text(found))
    return 0


def score(arguments: Namespace) -> int:
    scores = mwpbench.score_file(
        arguments.file, arguments.dataset, split=arguments.split, fold=arguments.fold
    )
    (print_json if arguments.json else print_figures)(scores)
    return 0


def _train_file(words: list[str]) -> str | None:
    overrides = parse_overrides(words)
    for key, values in overrides.items():
        if key != _TRAIN_FILE:
            raise unknown("setting", key, [_TRAIN_FILE])
        if len(values) > 1:
            raise MwpbenchError(f"{','.join(values)}: no such file")
    return overrides.get(_TRAIN_FILE, [None])[0]


def _exported(problem: mwpbench.Problem) -> dict[str, Any]:
    question = problem.question
    optional = {
        "equation": problem.equation and to_infix(problem.equation, question.numbers),
        "flaw": problem.flaw,
        "options": question.options,
        "correct": problem.correct,
        "group": problem.group,
        "category": problem.category,
    }
    always = {"id": question.id, "text": question.text, "numbers": question.numbers}
    return always | {"answer": problem.answer} | {k: v for k, v in optional.items() if v}
