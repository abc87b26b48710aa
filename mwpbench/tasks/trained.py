"""Taking up a finished run again: its solver, and the data that it was run on."""

from dataclasses import replace
from typing import Any

from mwpbench.config.cell import KNOWLEDGE, TRAIN_FILE, Cell
from mwpbench.config.discovery import import_target
from mwpbench.data.catalog import DATASETS, find_dataset
from mwpbench.data.corpus import Corpus
from mwpbench.data.dataset import Dataset
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.parses import installed_parser
from mwpbench.data.text import TYPED
from mwpbench.errors import MwpbenchError
from mwpbench.solver import KnowledgeBase, RunContext, Solver
from mwpbench.store.documents import damaged
from mwpbench.store.folders import RunFolder
from mwpbench.store.records import EXTERNAL, DatasetPlace, RunInfo, RunResult, TextReading
from mwpbench.tabular.options import ReadOptions


def load_solver(folder: RunFolder, device: str, threads: int) -> tuple[Solver[Any], RunContext]:
    """Make a finished run's solver from the installed code of its names, and load its model."""
    result = folder.read_result()
    run, parser = result.run, result.made_with.parser
    if run.preset == EXTERNAL or run.evaluation:
        raise MwpbenchError(f"{folder.path}: it holds predictions made elsewhere, not a model")
    language = text_reading(folder, run).language
    if parser and not installed_parser(language):
        raise MwpbenchError(f"{folder.path} needs the parser that it had: {parser}")
    cell, runs = cell_of(run), folder.path.absolute().parent
    planned = folder.read_config().settings if folder.config.exists() else {}
    places = {key: planned[key] for key in cell.pins if key in planned}  # a record has no paths
    context = RunContext(
        settings=cell.settings(result.settings | places),
        backbone=cell.backbone.target,
        method=cell.method.target,
        language=language,
        seed=run.seed,
        device=device,
        threads=threads,
        folder=folder.path,
        log=lambda line: None,
        validation_accuracy=lambda predictions: 0.0,
        sweep_folder=runs.parent if runs.name == folder.parent_name else None,
    )
    trouble = ""
    if KNOWLEDGE in cell.defaults:
        try:
            context = replace(context, knowledge=_knowledge(folder, result, language))
        except MwpbenchError as error:  # a method may need it only for training
            trouble = f"\nThe run's knowledge base is out of reach: {error}"
    solver = import_target(str(cell.method.solver))(context)
    if not hasattr(solver, "load"):
        raise MwpbenchError(f"{cell.method.title} has no load(), so its runs cannot be used")
    try:
        solver.load()
    except MwpbenchError as error:
        raise MwpbenchError(f"{error}{trouble}") from None
    return solver, context


def cell_of(run: RunInfo) -> Cell:
    return Cell.named(run.dataset, run.preset, run.backbone, run.method)


def text_reading(folder: RunFolder, run: RunInfo) -> TextReading:
    """The language of a run's texts, and how numbers are found in a new one."""
    if dataset := DATASETS.get(run.dataset):
        return TextReading(language=dataset.language, convention=dataset.typed)
    if not run.reading or run.reading.convention not in TYPED:
        raise damaged(folder.result, "it does not say how its texts were read")
    return run.reading


def is_dataset_of(run: RunInfo, dataset: Dataset) -> bool:
    """Whether a run was scored on this dataset. A user's goes by its contents, not its name."""
    return (
        dataset.contents.label in run.protocol if dataset.contents else dataset.name == run.dataset
    )


def open_corpus(folder: RunFolder, run: RunInfo, *, with_train_file: bool = False) -> Corpus:
    """Open the dataset that a run was scored on. A user's must be where it was, and unchanged."""
    config = folder.read_config() if folder.config.exists() else None
    place = (config and config.dataset) or DatasetPlace(location=run.dataset, columns={})
    train_file = config.settings.get(TRAIN_FILE) if config and with_train_file else None
    options = ReadOptions.parse(place.columns, place.encoding)
    corpus = Corpus.of(find_dataset(place.location, options), train_file, options)
    other_file = with_train_file and run.train_file != (
        corpus.train_file and corpus.train_file.title
    )
    if other_file or not is_dataset_of(run, corpus.dataset):
        raise MwpbenchError(f"{run.dataset} has changed since the run {run.id}")
    return corpus


def _knowledge(folder: RunFolder, result: RunResult, language: str) -> KnowledgeBase | None:
    """Load the run's knowledge base. A user's file must be where it was, and unchanged."""
    config = folder.read_config()
    choice = str(config.settings.get(KNOWLEDGE))
    encoding = config.dataset.encoding if config.dataset else None
    source = KnowledgeSource.open(choice, result.run.dataset, language, encoding)
    if source and source.title != (used := result.made_with.knowledge_base):
        raise MwpbenchError(f"the run used the knowledge base {used}, not {source.title}")
    return source.load() if source else None
