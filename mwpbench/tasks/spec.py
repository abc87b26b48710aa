"""What a run is, and the id that follows from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mwpbench.config.cell import KNOWLEDGE, PARSER, PRETRAIN, SHOTS, TRAIN_FILE, Cell
from mwpbench.config.overrides import as_typed
from mwpbench.data.corpus import Corpus
from mwpbench.data.dataset import WITHOUT_QUESTIONS
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.splits import ALL
from mwpbench.files import digest
from mwpbench.solver import Pinned
from mwpbench.store.presentation import with_presentation
from mwpbench.store.records import DatasetPlace, RunInfo, TextReading, Titles
from mwpbench.tabular.user_file import UserFile


@dataclass(frozen=True)
class TunedByFold:
    """What makes one cell of the folds of a cross-validation, when each has its own settings."""

    cell_key: str  # a hash of every fold's settings
    differing: frozenset[str]  # the settings that are not the same in all


@dataclass(frozen=True)
class RunSpec:
    """All that decides one run: a cell with its settings, its data, a fold and a seed."""

    cell: Cell
    corpus: Corpus
    settings: Mapping[str, Any]
    fold: int
    seed: int
    knowledge: KnowledgeSource | None
    pinned: Mapping[str, Pinned] = field(default_factory=dict)  # by setting
    pinned_from: Mapping[str, Any] = field(default_factory=dict)  # what the user gave for each
    tuned_by_fold: TunedByFold | None = None

    @property
    def split(self) -> str:
        """The split that the run is scored on.

        That is `all` where problems were set aside only for training, which this run does not do.
        """
        if self.settings["validate"]:
            return "valid"
        contents = self.corpus.dataset.contents
        return ALL if contents and contents.seeded and not self.reads_training else "test"

    @property
    def supervision(self) -> str:
        """What the run learns from: `equations`, `answers`, `annotations` or `none`."""
        annotated = self.settings.get(PRETRAIN) == "annotations"
        return "annotations" if annotated else str(self.cell.method.supervision)

    @property
    def wants_validation(self) -> bool:
        return self.settings["validate"] or self.settings["select"] == "validation"

    @property
    def reads_training(self) -> bool:
        """Whether its solver is given training problems, to learn from or for its prompt."""
        return self.supervision != "none" or bool(self.settings.get(SHOTS)) or self.wants_validation

    @property
    def tests_without_questions(self) -> bool:
        """Whether it also answers SVAMP's cut problems. A prompted model would pay twice."""
        has_them = self.split == "test" and self.corpus.dataset.without_questions
        return bool(has_them) and self.supervision != "none"

    @property
    def parts(self) -> list[str]:
        """The parts of its dataset that the run reads."""
        if self.split == ALL:
            return list(self.corpus.dataset.parts)
        wanted = {
            "all",
            self.split,
            *["train"] * self.reads_training,
            *["valid"] * self.wants_validation,
        }
        wanted |= {WITHOUT_QUESTIONS} if self.tests_without_questions else set()
        return [part for part in self.corpus.dataset.all_parts if part in wanted]

    @property
    def place(self) -> DatasetPlace | None:
        """Where its dataset is and how the user's files are read; None if that needs no saying."""
        contents = self.corpus.dataset.contents
        options = contents.options if contents else self.corpus.options
        encoding = options.encoding or (self.knowledge.encoding if self.knowledge else None)
        if not (contents or options.renaming or encoding):
            return None
        return DatasetPlace(
            location=contents.location if contents else self.corpus.dataset.name,
            columns=dict(options.renaming.pairs),
            encoding=encoding,
        )

    @cached_property
    def data_key(self) -> str:
        return data_key(self.corpus, self.split)

    @property
    def versions(self) -> dict[str, int]:
        return {"backbone": self.cell.backbone.version, "method": self.cell.method.version}

    @cached_property
    def cell_key(self) -> str:
        """A hash shared by the runs that differ only in fold and seed."""
        if self.tuned_by_fold:
            return self.tuned_by_fold.cell_key
        return digest([self.data_key, self.cell.names, self.versions, self.hashed_settings])

    @cached_property
    def hashed_settings(self) -> dict[str, Any]:
        """The settings as ids count them: without those that cannot change the result."""
        neutral = self.cell.neutral
        resolved = {  # these count by what they came to, not by how it was asked for
            PARSER: "spacy" if self.corpus.parsed else "none",
            KNOWLEDGE: self.knowledge and self.knowledge.identity,
            **{key: pinned.identity for key, pinned in self.pinned.items()},
        }
        return {
            key: resolved.get(key, value)
            for key, value in self.settings.items()
            if key not in self.cell.not_in_id and not (key in neutral and neutral[key] == value)
        }

    @cached_property
    def id(self) -> str:
        words = [*self.cell.names.values(), f"f{self.fold}", f"s{self.seed}"]
        words += ["valid"] if self.split == "valid" else []
        return "_".join([*words, digest([self.cell_key, self.fold, self.seed])])

    @property
    def shown_settings(self) -> dict[str, Any]:
        """The settings, with each of the user's files named by its title rather than its path."""
        files = {
            TRAIN_FILE: self.corpus.train_file,
            KNOWLEDGE: self.knowledge and self.knowledge.origin,
        }
        titles = {key: file.title for key, file in files.items() if isinstance(file, UserFile)}
        return {**self.settings, **titles, **{key: p.identity for key, p in self.pinned.items()}}

    @property
    def variant(self) -> str:
        """The settings that differ from the cell's defaults, as `key=value`; often empty."""
        changes = list(self._changes.values())
        if self.tuned_by_fold:
            changes.append("tuned=by-fold")
        return " ".join(changes)

    @property
    def _changes(self) -> dict[str, str]:
        shown = self.shown_settings | {key: pinned.title for key, pinned in self.pinned.items()}
        if self.tuned_by_fold:
            shown = {k: v for k, v in shown.items() if k not in self.tuned_by_fold.differing}
        return {
            key: f"{key}={as_typed(value)}"
            for key, value in sorted(shown.items())
            if key not in (*self.cell.not_in_id, "validate") and value != self.cell.defaults[key]
        }

    def label(self, subject: str) -> str:
        """A line for progress messages about `subject`, with the run's dataset, fold and seed."""
        dataset = self.corpus.dataset
        fold = f"fold {self.fold}" if dataset.folds > 1 else ""
        return ", ".join(filter(None, [dataset.name, subject, fold, f"seed {self.seed}"]))

    def info(self) -> RunInfo:
        cell, changes = self.cell, self._changes
        apart = [changes[key] for key in changes if any(key in c.ranked_apart for c in cell.layers)]
        return run_info(
            self.corpus,
            self.split,
            (cell.backbone.title, cell.method.title),
            id=self.id,
            preset=cell.preset.name,
            backbone=cell.backbone.name,
            method=cell.method.name,
            variant=self.variant,
            ranked_apart=" ".join(apart) or None,
            fold=self.fold,
            seed=self.seed,
            supervision=self.supervision,
            cell_key=self.cell_key,
            versions=self.versions,
        )


def data_key(corpus: Corpus, split: str) -> str:
    """A hash shared by runs that learn from, and are scored on, the same problems in each fold."""
    return digest([corpus.identity(), split])


def run_info(corpus: Corpus, split: str, titles: tuple[str, str], **fields: Any) -> RunInfo:
    """Describe a run on this data, given its backbone's and method's titles and other fields."""
    dataset = corpus.dataset
    reading = TextReading(language=dataset.language, convention=dataset.typed)
    run = RunInfo(
        dataset=dataset.name,
        split=split,
        folds=dataset.folds,
        protocol=dataset.protocol_of(split),
        metric=dataset.metric,
        train_file=corpus.train_file.title if corpus.train_file else None,
        titles=Titles(dataset=dataset.title, backbone=titles[0], method=titles[1]),
        data_key=data_key(corpus, split),
        reading=reading if dataset.contents else None,
        **fields,
    )
    return with_presentation(run)
