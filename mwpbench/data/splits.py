"""Which problems are for training, validation and testing."""

from collections import defaultdict
from pathlib import Path

from mwpbench.data.catalog import Dataset
from mwpbench.data.problem import Problem, masked_text
from mwpbench.data.store import Corpus
from mwpbench.errors import MwpbenchError, unknown
from mwpbench.files import digest

SPLITS = ("train", "valid", "test")


def load_problems(
    dataset: str, split: str = "test", fold: int = 0, *, train_file: str | Path | None = None
) -> list[Problem]:
    """One split of a dataset, downloaded and prepared if need be.

    Where none is published, `valid` is the tenth of `train` that `validate=true` holds out.
    """
    corpus = Corpus.open(dataset, train_file)
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    check_fold(corpus.dataset, fold)
    if split == "valid" and "valid" not in corpus.dataset.parts:
        return training_and_validation(corpus, fold)[1]
    return published_split(corpus, split, fold)


def check_fold(dataset: Dataset, fold: int) -> None:
    if not 0 <= fold < dataset.folds:
        folds = f"folds 0 to {dataset.folds - 1}" if dataset.folds > 1 else "only fold 0"
        raise MwpbenchError(f"fold={fold}: {dataset.name} has {folds}")


def published_split(corpus: Corpus, split: str, fold: int) -> list[Problem]:
    sizes = corpus.dataset.fold_sizes
    if not sizes:
        return corpus.load(split)
    problems = corpus.load("all")
    start, end = sum(sizes[:fold]), sum(sizes[: fold + 1])
    return problems[start:end] if split == "test" else problems[:start] + problems[end:]


def training_and_validation(corpus: Corpus, fold: int) -> tuple[list[Problem], list[Problem]]:
    train = published_split(corpus, "train", fold)
    if "valid" in corpus.dataset.parts:
        return train, corpus.load("valid")
    return hold_out(train, fold)


def hold_out(problems: list[Problem], fold: int) -> tuple[list[Problem], list[Problem]]:
    """Set aside a tenth, twins together. The fold seeds the choice, so all runs share it."""
    families: dict[str, list[int]] = defaultdict(list)
    for row, problem in enumerate(problems):
        families[digest([fold, masked_text(problem.question)])].append(row)
    if len(families) < 2:
        raise MwpbenchError("validation needs at least two training problems that are not twins")
    held: set[int] = set()
    for key in sorted(families)[:-1]:
        if len(held) >= len(problems) / 10:
            break
        held.update(families[key])
    kept = [problem for row, problem in enumerate(problems) if row not in held]
    return kept, [problems[row] for row in sorted(held)]
