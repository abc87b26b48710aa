"""Judging a finished run's stored responses again, with today's reader."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from mwpbench.data.corpus import Corpus
from mwpbench.errors import MwpbenchError
from mwpbench.files import staged
from mwpbench.locks import holding
from mwpbench.problem import Problem
from mwpbench.run_settings import SAMPLES
from mwpbench.scoring.outcome import Outcome, Sample, summarise
from mwpbench.scoring.responses import READER_VERSION
from mwpbench.solver import Prediction
from mwpbench.store.folders import RunFolder
from mwpbench.store.records import RunInfo, RunResult
from mwpbench.tasks.evaluate import tested_problems
from mwpbench.tasks.predicting import judged, unreadable
from mwpbench.tasks.trained import load_solver, open_corpus

_AGAIN = "Repeat its sweep with --force, which uses the stored replies."
# Such a cell of a file was read with its whole column, and not by the reader of responses.
_BARE_NUMBER = re.compile(r"[-+0-9.,'’\s]+%?")


def is_outdated(folder: RunFolder) -> bool:
    """Whether a finished run has responses that an earlier reader has read."""
    if folder.read_result().reader_version >= READER_VERSION:
        return False
    return any(outcome.response is not None for outcome in folder.read_predictions())


def rescore_run(folder: RunFolder, corpus: Corpus | None) -> RunResult:
    """Judge a run's responses again, and return its new result.

    The files that this replaces are kept in a folder of the run's, such as `reader-1/`.

    Args:
        corpus: The run's dataset, if it is not where the run has it.
    """
    with holding(folder.lock):
        before = folder.read_result()
        kept = RunFolder(folder.path / f"reader-{before.reader_version}")
        # If a first attempt was interrupted, only the kept predictions are still the old ones.
        old = (kept if kept.done else folder).read_predictions()
        _check_can_rescore(before.run, corpus)
        corpus = corpus or open_corpus(folder, before.run)
        problems = tested_problems(before.run, corpus)
        if [problem.question.id for problem in problems] != [outcome.id for outcome in old]:
            raise MwpbenchError(f"{corpus.dataset.name} does not have its problems")
        if _lacks_replies(before):
            new = judged(corpus.dataset, problems, _recalled(folder, before.run, problems))
        else:
            new = [_again(corpus, *pair) for pair in zip(problems, old, strict=True)]
        metrics = {name: score for name, score in summarise(new).items() if name in before.metrics}
        counts = replace(before.problems, unparsed=unreadable(new))
        if not kept.done:
            _keep(folder, kept.path)
        folder.revise(new, replace(before, metrics=metrics, problems=counts))
        return folder.read_result()


def _check_can_rescore(run: RunInfo, corpus: Corpus | None) -> None:
    if run.evaluation and run.evaluation.probe:
        raise MwpbenchError(f"it has no responses to the problems before the probe. {_AGAIN}")
    if run.kind == "external" and run.contents and not corpus:
        raise MwpbenchError(f"say where {run.dataset} is, with --dataset.")


def _lacks_replies(result: RunResult) -> bool:
    """Whether a run's outcomes say too little. The first reader's have no samples and no cuts."""
    has_more = result.settings.get(SAMPLES, 1) > 1 or result.made_with.replies_cut_short
    return bool(has_more) and not result.reader


def _recalled(folder: RunFolder, run: RunInfo, problems: list[Problem]) -> list[Prediction]:
    """A run's predictions, as its solver makes them from the replies that it has stored."""
    solver = load_solver(folder, "cpu", threads=1)[0] if run.kind == "trained" else None
    if solver is None or not hasattr(solver, "recall"):
        raise MwpbenchError(f"it does not hold all its replies. {_AGAIN}")
    return solver.recall([problem.question for problem in problems])


def _again(corpus: Corpus, problem: Problem, old: Outcome) -> Outcome:
    """Judge an outcome's response again. An expression's value is none of the reader's doing."""
    if old.response is None or old.expression is not None:
        return old
    if not old.samples and old.answer is not None and _BARE_NUMBER.fullmatch(old.response):
        return old
    prediction = Prediction(answer=old.response, cut_short=bool(old.cut_short))
    if old.samples:
        prediction = Prediction(votes=[_as_prediction(sample) for sample in old.samples])
    (new,) = judged(corpus.dataset, [problem], [prediction])
    return replace(new, correct_without_question=old.correct_without_question)


def _as_prediction(sample: Sample) -> Prediction:
    answer = sample.answer if sample.response is None else sample.response
    return Prediction(answer=answer, cut_short=sample.cut_short, greedy=sample.greedy)


def _keep(folder: RunFolder, place: Path) -> None:
    with staged(place) as temporary:
        temporary.mkdir()
        for file in folder.predictions, folder.result:
            shutil.copy(file, temporary)
