"""What a run is, and the id that follows from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mwpbench import identity
from mwpbench.config.cell import Cell
from mwpbench.config.code import Code
from mwpbench.data.corpus import Corpus
from mwpbench.data.dataset import WITHOUT_QUESTIONS
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.splits import ALL
from mwpbench.run_settings import KNOWLEDGE, LIMIT, PARSER, PRETRAIN, SHOTS, TRAIN_FILE
from mwpbench.settings import as_overrides
from mwpbench.solver import Pinned
from mwpbench.store.presentation import facts_of_settings, presentation_of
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
    code: Mapping[str, Code]  # of each of its configs, by group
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
    def reads_solutions(self) -> bool:
        """Whether its examples have their worked solutions, which then count in its id."""
        return any(pinned.needs_solutions for pinned in self.pinned.values())

    @property
    def limit(self) -> int | None:
        """How many problems it is scored on at most."""
        return self.settings.get(LIMIT)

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
            language=options.language,
        )

    @cached_property
    def data_key(self) -> str:
        """Its data's key, whatever its limit, so that a quick look shares a full run's stages."""
        return identity.data_key(self.corpus.identity(), self.split)

    @property
    def versions(self) -> dict[str, int]:
        return {"backbone": self.cell.backbone.version, "method": self.cell.method.version}

    @property
    def code_keys(self) -> dict[str, str]:
        """The digest of a user's code, for each config that uses any."""
        return {group: code.key for group, code in self.code.items() if code.key}

    @cached_property
    def cell_key(self) -> str:
        """A hash shared by the runs that differ only in fold and seed."""
        return self._cell_key_under(self.cell.preset.name)

    def _cell_key_under(self, preset: str) -> str:
        if self.tuned_by_fold:
            return self.tuned_by_fold.cell_key
        names = self.cell.names | {"preset": preset}
        return identity.cell_key(
            self.data_key, names, self.versions, self.hashed_settings, self.code_keys
        )

    @cached_property
    def hashed_settings(self) -> dict[str, Any]:
        """The settings as ids count them: without those that cannot change the result."""
        schema = self.cell.schema
        resolved = {  # these count by what they came to, not by how it was asked for
            PARSER: "spacy" if self.corpus.parsed else "none",
            KNOWLEDGE: self.knowledge and self.knowledge.identity,
            **{key: pinned.identity for key, pinned in self.pinned.items()},
        }
        solutions = {"solutions": self.corpus.dataset.solutions} if self.reads_solutions else {}
        return (
            self.cell.retired
            | solutions
            | {
                key: resolved.get(key, value)
                for key, value in self.settings.items()
                if schema[key].counts_in_id(value) and value != schema[key].neutral
            }
        )

    @cached_property
    def id(self) -> str:
        return self.id_under(self.cell.preset.name)

    def id_under(self, preset: str) -> str:
        """The id of a run with these very settings, if this preset named them."""
        names = self.cell.names | {"preset": preset}
        words = [*names.values(), f"f{self.fold}", f"s{self.seed}"]
        if self.split == "valid":
            words.append("valid")
        key = identity.run_key(self._cell_key_under(preset), self.fold, self.seed)
        return "_".join([*words, key])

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
        return as_overrides(self.changes)

    @cached_property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from the cell's defaults, with files and models by title."""
        shown = self.shown_settings | {key: pinned.title for key, pinned in self.pinned.items()}
        left_out = {"validate", *(self.tuned_by_fold.differing if self.tuned_by_fold else ())}
        schema = self.cell.schema
        changes = {
            key: value
            for key, value in sorted(shown.items())
            if key not in left_out
            and schema[key].counts_in_id(value)
            and value != schema[key].default
        }
        return changes | {"tuned": "by-fold"} if self.tuned_by_fold else changes

    @property
    def ranked_apart(self) -> dict[str, Any]:
        """Those of its changes that put it on a leaderboard of their own."""
        apart = [key for key, setting in self.cell.schema.items() if setting.ranked_apart]
        return {key: value for key, value in self.changes.items() if key in apart}

    def label(self, subject: str) -> str:
        """A line for progress messages about `subject`, with the run's dataset, fold and seed."""
        dataset = self.corpus.dataset
        fold = f"fold {self.fold}" if dataset.folds > 1 else ""
        return ", ".join(filter(None, [dataset.name, subject, fold, f"seed {self.seed}"]))

    def info(self) -> RunInfo:
        cell = self.cell
        edits = [code.edited for code in self.code.values() if code.edited]
        return RunInfo(
            id=self.id,
            kind="trained",
            preset=cell.preset.name,
            backbone=cell.backbone.name,
            method=cell.method.name,
            changes=self.changes,
            variant=self.variant,
            ranked_apart=self.ranked_apart,
            inherited=cell.inherited,
            fold=self.fold,
            seed=self.seed,
            titles=Titles(
                dataset=self.corpus.dataset.title,
                backbone=cell.backbone.title,
                method=cell.method.title,
            ),
            supervision=self.supervision,
            cell_key=self.cell_key,
            versions=self.versions,
            code=self.code_keys,
            code_edited=max(edits, default=None),
            presentation=presentation_of(cell, self.supervision),
            **facts_of_data(self.corpus, self.split, self.limit),
            **facts_of_settings(cell, self.shown_settings, self.changes),
        )


def facts_of_data(corpus: Corpus, split: str, limit: int | None = None) -> dict[str, Any]:
    """The fields of a RunInfo that say which problems a run learns from and is scored on."""
    dataset = corpus.dataset
    reading = TextReading(language=dataset.language, convention=dataset.typed)
    return {
        "dataset": dataset.name,
        "split": split,
        "limit": limit,
        "folds": dataset.folds,
        "protocol": dataset.protocol_of(split),
        "metric": dataset.metric,
        "train_file": corpus.train_file.title if corpus.train_file else None,
        "data_key": identity.data_key(corpus.identity(), split, limit),
        "contents": dataset.contents.key if dataset.contents else None,
        "reading": reading if dataset.contents else None,
    }
