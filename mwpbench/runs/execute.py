"""Executing one run: data to solver, predictions to record."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mwpbench.config.search import import_target
from mwpbench.data.dataset import WITHOUT_QUESTIONS
from mwpbench.data.duplicates import occur_in
from mwpbench.data.parses import require_parser
from mwpbench.data.problem import Example, Problem, WorkedExample
from mwpbench.data.splits import published_split, training_and_validation
from mwpbench.errors import MwpbenchError, excerpt
from mwpbench.locks import holding
from mwpbench.runs.efficiency import measure_search, settled_labels
from mwpbench.runs.folder import RunFolder, StageFolder
from mwpbench.runs.provenance import peak_memory_mb, provenance
from mwpbench.runs.spec import PARSER, RunSpec
from mwpbench.runs.workspace import RunWorkspace, stop_if
from mwpbench.scoring.judge import Outcome, judge, summarise
from mwpbench.scoring.slices import describe_problems
from mwpbench.solver import Prediction, RunContext, Solver


def execute(
    spec: RunSpec,
    out: Path,
    *,
    device: str | None = None,
    must_stop: Callable[[], bool] = lambda: False,
) -> RunFolder:
    """Do the run unless it is done, and record a failure rather than raise it.

    If another process is at this run, wait for it, so that the run counts once. Once `must_stop`,
    the run saves a checkpoint at its next step and raises Stopped.
    """
    folder = RunFolder.of(out, spec.id)
    if folder.done:
        return folder
    with holding(folder.lock, partial(stop_if, must_stop)):
        if folder.done:
            return folder
        folder.failure.unlink(missing_ok=True)
        folder.write_config(spec)
        shared = {name: StageFolder.of(out, stage) for name, stage in spec.stages.items()}
        workspace = RunWorkspace(folder, shared, spec.settings["checkpoint_minutes"], must_stop)
        try:
            _train_and_test(spec, folder, workspace, device or spec.settings["device"])
            folder.drop_working_state()
        except (Exception, SystemExit) as error:  # a solver is anyone's code
            with folder.log.open("a", encoding="utf-8") as log:
                traceback.print_exc(file=log)
            named = "" if isinstance(error, MwpbenchError) else f"{type(error).__name__}: "
            folder.write_failure(f"{named}{error}")
    return folder


def _train_and_test(spec: RunSpec, folder: RunFolder, workspace: RunWorkspace, device: str) -> None:
    made_with = provenance()
    dataset, method = spec.corpus.dataset, spec.cell.method
    if spec.wants_validation:
        train, validation = training_and_validation(spec.corpus, spec.fold)
    else:
        train, validation = published_split(spec.corpus, "train", spec.fold), []

    def accuracy(problems: list[Problem], predictions: Sequence[Prediction]) -> float:
        return summarise(_judged(spec, problems, predictions))[dataset.metric]

    context = new_context(spec, folder.path, device, workspace.log, partial(accuracy, validation))
    context = replace(context, workspace=workspace)
    solver = import_target(str(method.solver))(context)
    solver.fit(examples_of(train, spec.supervision), examples_of(validation, spec.supervision))
    trained = workspace.seconds

    # Test problems are first taken up here, when training is over.
    scored = (
        validation if spec.split == "valid" else published_split(spec.corpus, "test", spec.fold)
    )
    outcomes = _test(spec, solver, scored)
    finished, metrics = workspace.seconds, summarise(outcomes)
    questions = [problem.question for problem in scored]
    if log := hasattr(solver, "search_log") and solver.search_log(questions):
        folder.write_search(
            measure_search(log, train, partial(accuracy, scored), metrics[dataset.metric])
        )
        if labels := settled_labels(log, train):
            folder.write_labels(labels)

    run = spec.describe()
    if run["train_file"]:
        context.substitutes["training file"] = run["train_file"] + _overlap(train, scored)
    result = {
        "run": run,
        "settings": spec.shown_settings,
        "metrics": metrics,
        "problems": {"train": len(train), "validation": len(validation), "scored": len(scored)},
        "seconds": {
            "train": round(trained, 2),
            "predict": round(finished - trained, 2),
            "total": round(finished, 2),
        },
        "peak_memory_mb": peak_memory_mb(),
        "provenance": {
            **made_with,
            "device": "cpu",
            "threads": context.threads,
            **{key: str(value) for key, value in context.provenance.items()},
            "substitutes": context.substitutes,
        },
    }
    # A run that selects an epoch trains on less than the others, but all must slice alike.
    whole = train if spec.split == "valid" or "valid" in dataset.parts else train + validation
    folder.write_problems(describe_problems(sorted(whole, key=lambda p: p.question.id), scored))
    folder.publish(map(Outcome.as_row, outcomes), result)


def _test(spec: RunSpec, solver: Solver[Any], scored: list[Problem]) -> list[Outcome]:
    """The whole problems come last, so that whatever a solver records is about them."""

    def answered(problems: list[Problem]) -> list[Outcome]:
        return _judged(spec, problems, solver.predict([problem.question for problem in problems]))

    if WITHOUT_QUESTIONS not in spec.parts:
        return answered(scored)
    pairs = zip(answered(spec.corpus.load(WITHOUT_QUESTIONS)), answered(scored), strict=True)
    return [replace(whole, correct_without_question=cut.correct) for cut, whole in pairs]


def new_context(
    spec: RunSpec,
    folder: Path,
    device: str,
    log: Callable[[Mapping[str, Any]], None],
    validation_accuracy: Callable[[Sequence[Prediction]], float],
) -> RunContext:
    dataset = spec.corpus.dataset
    context = RunContext(
        settings=dict(spec.settings),
        backbone=spec.cell.backbone.target,
        method=spec.cell.method.target,
        language=dataset.language,
        seed=spec.seed,
        device=device,
        threads=spec.settings["threads"],
        folder=folder,
        log=log,
        validation_accuracy=validation_accuracy,
        knowledge=spec.knowledge.load() if spec.knowledge else None,
    )
    _record_side_inputs(spec, context)
    return context


def _record_side_inputs(spec: RunSpec, context: RunContext) -> None:
    if spec.corpus.parsed:
        context.provenance["parser"] = f"spaCy {require_parser(context.language)}"
    elif PARSER in spec.settings:
        context.substitutes["parser"] = "none, so graphs and trees come from word order"
    contents = spec.corpus.dataset.contents
    if contents and contents.labelled_by and spec.supervision != "answers":
        context.substitutes["equations"] = f"model-labelled ({contents.labelled_by})"
    if spec.knowledge:
        context.provenance["knowledge_base"] = spec.knowledge.title
        if spec.knowledge.is_substitute(spec.corpus.name):
            context.substitutes["knowledge base"] = spec.knowledge.title


def examples_of(
    problems: list[Problem], supervision: str | None
) -> list[Example] | list[WorkedExample]:
    if supervision == "answers":
        return [Example(problem.question, problem.answer) for problem in problems]
    return [WorkedExample(p.question, p.answer, p.equation) for p in problems]


def _judged(
    spec: RunSpec, problems: list[Problem], predictions: Sequence[Prediction]
) -> list[Outcome]:
    if len(predictions) != len(problems):
        raise MwpbenchError(
            f"the solver made {len(predictions)} predictions for {len(problems)} questions"
        )
    if strays := [own for own in predictions if not isinstance(own, Prediction)]:
        raise MwpbenchError(f"predict() gave {excerpt(strays[0])}, not a mwpbench.Prediction")
    percent = spec.corpus.dataset.percent
    return [judge(*pair, percent=percent) for pair in zip(problems, predictions, strict=True)]


def _overlap(train: list[Problem], scored: list[Problem]) -> str:
    leaked = sum(occur_in(scored, train, "exact"))
    return f", which holds {leaked} of the scored problems word for word" if leaked else ""
