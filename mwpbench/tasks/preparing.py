"""Fetching and preparing the data of tasks, so that no job needs the internet."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mwpbench.data.parses import require_parser
from mwpbench.tasks.spec import RunSpec
from mwpbench.tasks.task import Task

_QUESTIONS_CHECKED = 200


def prepare_data(tasks: Sequence[Task], say: Callable[[str], None]) -> None:
    """Put all that the tasks read into the cache. What is quick to refuse comes first."""
    specs = [task.spec for task in tasks]
    parsed = {spec.corpus.dataset.language for spec in specs if spec.corpus.parsed}
    say("Preparing data." + " The first parse of a dataset can take minutes." * bool(parsed))
    for dataset in dict.fromkeys(spec.corpus.dataset for spec in specs):
        for note in dataset.notes:
            say(note)
    for language in parsed:
        require_parser(language)
    fetch_pinned(specs)
    _check_pinned(specs)
    for knowledge in {spec.knowledge for spec in specs if spec.knowledge}:
        knowledge.load()
    for corpus, part in dict.fromkeys(entry for task in tasks for entry in task.data):
        corpus.prepare(part)


def fetch_pinned(specs: Sequence[RunSpec]) -> list[tuple[str, str]]:
    """Check and download the models that the runs name. Return each one's setting and title."""
    named = {(key, pin.value): pin for spec in specs for key, pin in spec.pinned.items()}
    fetched = []
    for (key, _), pinned in named.items():
        if pinned.fetch:
            pinned.fetch()
            fetched.append((key, pinned.title))
    return fetched


def _check_pinned(specs: Sequence[RunSpec]) -> None:
    """Refuse a model that cannot read its run's dataset, as an English encoder cannot Chinese."""
    checks = {
        (pinned.value, spec.corpus.dataset): (pinned.check, spec)
        for spec in specs
        for pinned in spec.pinned.values()
        if pinned.check
    }
    for check, spec in checks.values():
        problems = replace(spec.corpus, parsed=False).load(spec.parts[0])
        check([problem.question for problem in problems[:_QUESTIONS_CHECKED]])
