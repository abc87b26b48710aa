"""What is known of a dataset before any of its problems is loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mwpbench.data.sources import Source
from mwpbench.data.text import Convention
from mwpbench.problem import Problem
from mwpbench.tabular.rows import Row

WITHOUT_QUESTIONS = "test-without-questions"


@dataclass(frozen=True)
class Part:
    """`size` problems, which `read` makes from the paths of `sources`."""

    read: Callable[..., list[Problem]]
    sources: tuple[Source, ...]
    size: int


@dataclass(frozen=True)
class TrainLayout:
    """The columns of a dataset's published training file, their reader, and how it reads texts."""

    columns: tuple[str, ...]
    read: Callable[[Sequence[Row]], list[Problem]]
    convention: Convention


@dataclass(frozen=True)
class Contents:
    """Of a user's dataset.

    Attributes:
        digest: Of its problems and their split, so the same however the file was saved.
        notes: How it was read, and what is odd about it.
        seeded: Whether the file names no split, so that a seeded one was made.
        labelled_by: The model that made its equations, if it says that one did.
        renamed: The roles that `--columns` gave to columns of its files.
    """

    digest: str
    notes: tuple[str, ...]
    seeded: bool
    has_equations: bool
    labelled_by: str | None
    renamed: frozenset[str]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A set of problems with one protocol.

    Attributes:
        parts: `train`, `test` and perhaps `valid`; or, for cross-validation, `all`.
        fold_sizes: For cross-validation, the consecutive blocks of `all` that are held out in turn.
        without_questions: The test problems again, with their questions removed.
        train_layout: That of the published training file, which a replacement may have too.
        typed: The convention that reads typed text most as this dataset's own is read.
        percent: How its answers write 1%: as 0.01, or as 1.
        settings_of: The dataset whose settings it takes under a config's `when`, if not its own.
        metric: The one that the field reports, which validation and the terminal table use.
        version: Part of every run id: raise it when reading changes what a solver sees.
    """

    name: str
    title: str
    language: str
    protocol: str
    licence: str
    citation: str
    parts: Mapping[str, Part]
    fold_sizes: tuple[int, ...] = ()
    without_questions: Part | None = None
    train_layout: TrainLayout | None = None
    typed: str = "raw"
    percent: float = 0.01
    settings_of: str | None = None
    metric: str = "answer_accuracy"
    version: int = 1
    contents: Contents | None = None

    @property
    def key(self) -> str:
        """What stands for it in run ids, which a file's name must not change."""
        return f"own-{self.contents.digest[:8]}" if self.contents else self.name

    @property
    def kind(self) -> str:
        """What configs know it by under `when`. A user's goes by the size of its training part."""
        if not self.contents:
            return self.settings_of or self.name
        size = self.parts["train"].size if "train" in self.parts else 0
        return "own-tiny" if size < 1_000 else "own-few" if size < 5_000 else "own"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.contents.notes if self.contents else ()

    @property
    def folds(self) -> int:
        return len(self.fold_sizes) or 1

    @property
    def all_parts(self) -> Mapping[str, Part]:
        extra = {WITHOUT_QUESTIONS: self.without_questions} if self.without_questions else {}
        return {**self.parts, **extra}
