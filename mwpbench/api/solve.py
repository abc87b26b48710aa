"""Using a finished run's model: the functions behind `mwpbench solve`."""

from dataclasses import dataclass, replace
from pathlib import Path

from mwpbench.config.cell import KNOWLEDGE, Cell
from mwpbench.config.discovery import import_target
from mwpbench.data.catalog import DATASETS
from mwpbench.data.chinese import segmented
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.parses import installed_parser, parse_questions
from mwpbench.data.readers.common import check_size
from mwpbench.data.text import TYPED, read_question
from mwpbench.data.user.fields import MAX_CHARACTERS
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.problem import Problem
from mwpbench.results.finding import finished_run
from mwpbench.scoring.judge import judge
from mwpbench.solver import KnowledgeBase, RunContext
from mwpbench.store.documents import damaged
from mwpbench.store.folders import RunFolder
from mwpbench.store.records import EXTERNAL, RunInfo, RunResult


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A solver's answer to a typed problem, with its `expression` in infix. Either may be None."""

    text: str
    expression: str | None
    answer: float | None

    def __str__(self) -> str:
        value = "no value" if self.answer is None else f"{self.answer + 0:.10g}"
        return f"{self.expression} = {value}" if self.expression else value


class TrainedRun:
    """A finished run's solver, loaded once to answer any number of texts.

    Only weights and settings come from the run's folder. The code is that of the installed
    backbone and method of the same names, and the dataset is not needed.
    """

    def __init__(self, run: str | Path) -> None:
        """`run` is its folder, a sweep with one cell, or a cell as `results:backbone+method`."""
        folder = finished_run(run)
        result = folder.read_result()
        about, parser = result.run, result.made_with.parser
        if about.preset == EXTERNAL:
            raise MwpbenchError(
                f"{run}: it holds predictions that were made elsewhere, not a model"
            )
        built_in = DATASETS.get(about.dataset)
        self._language, typed = (
            (built_in.language, built_in.typed) if built_in else _reading(folder, about)
        )
        self._convention, self._parsed = TYPED[typed], parser is not None
        if self._parsed and not installed_parser(self._language):
            raise MwpbenchError(f"{run} needs the parser that it had: {parser}")
        self._percent = built_in.percent if built_in else 0.01
        cell = Cell.named(about.dataset, about.preset, about.backbone, about.method)
        context = RunContext(
            settings=cell.settings(result.settings),
            backbone=cell.backbone.target,
            method=cell.method.target,
            language=self._language,
            seed=about.seed,
            device="cpu",
            threads=1,
            folder=folder.path,
            log=lambda record: None,
            validation_accuracy=lambda predictions: 0.0,
        )
        trouble = ""
        if KNOWLEDGE in cell.defaults:
            try:
                context = replace(context, knowledge=_knowledge(folder, result, self._language))
            except MwpbenchError as error:  # a method may need it only for training
                trouble = f"\nThe run's knowledge base is out of reach: {error}"
        self._solver = import_target(str(cell.method.solver))(context)
        if not hasattr(self._solver, "load"):
            raise MwpbenchError(f"{cell.method.title} has no load(), so its runs cannot be used")
        try:
            self._solver.load()
        except MwpbenchError as error:
            raise MwpbenchError(f"{error}{trouble}") from None

    def solve(self, text: str) -> Solution:
        if not 0 < len(text.strip()) <= MAX_CHARACTERS:
            raise MwpbenchError(f"a problem should have 1 to {MAX_CHARACTERS:,} characters")
        question = segmented(read_question("typed", text, self._convention))
        check_size(question, excerpt(text))
        if not question.numbers:
            raise MwpbenchError(f"{excerpt(text)} has no number; write its numbers in digits")
        if self._parsed:
            question = replace(question, parse=parse_questions([question], self._language)[0])
        (prediction,) = self._solver.predict([question])
        outcome = judge(Problem(question, None), prediction, percent=self._percent)
        return Solution(text=question.text, expression=outcome.expression, answer=outcome.answer)


def solve(run: str | Path, text: str) -> Solution:
    """A finished run's equation and answer for a typed problem. For many, use TrainedRun."""
    return TrainedRun(run).solve(text)


def _reading(folder: RunFolder, run: RunInfo) -> tuple[str, str]:
    """The language and the convention for numbers of a run on a user's dataset."""
    if not run.reading or run.reading.convention not in TYPED:
        raise damaged(folder.result, "it does not say how its texts were read")
    return run.reading.language, run.reading.convention


def _knowledge(folder: RunFolder, result: RunResult, language: str) -> KnowledgeBase | None:
    """Load the run's knowledge base. A user's file must be where it was, and unchanged."""
    choice = str(folder.read_config().settings.get(KNOWLEDGE))
    source = KnowledgeSource.open(choice, result.run.dataset, language)
    if source and source.title != (used := result.made_with.knowledge_base):
        raise MwpbenchError(f"the run used the knowledge base {used}, not {source.title}")
    return source.load() if source else None
