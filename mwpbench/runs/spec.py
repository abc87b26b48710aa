"""What a run is, and the id that follows from that."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mwpbench.config.cell import Cell
from mwpbench.data.dataset import WITHOUT_QUESTIONS
from mwpbench.data.decoding import UserFile
from mwpbench.data.knowledge_bases import KnowledgeSource
from mwpbench.data.store import Corpus
from mwpbench.files import digest
from mwpbench.runs.folder import StageFolder

TRAIN_FILE = "dataset.train_file"
# A config that has one of these settings gets parses, or a knowledge base.
PARSER = "parser"
KNOWLEDGE = "method.knowledge"
# At "annotations", it hands an answer-only method the equations, and the run is ranked apart.
PRETRAIN = "method.pretrain"
# These say where things are and how the machine is used, not what is computed.
_NOT_HASHED = (TRAIN_FILE, "device", "threads", "checkpoint_minutes")


@dataclass(frozen=True)
class RunSpec:
    cell: Cell
    corpus: Corpus
    settings: Mapping[str, Any]
    fold: int
    seed: int
    knowledge: KnowledgeSource | None

    @property
    def split(self) -> str:
        """The split that the run is scored on."""
        return "valid" if self.settings["validate"] else "test"

    @property
    def supervision(self) -> str | None:
        annotated = self.settings.get(PRETRAIN) == "annotations"
        return "annotations" if annotated else self.cell.method.supervision

    @property
    def wants_validation(self) -> bool:
        return self.split == "valid" or self.settings["select"] == "validation"

    @property
    def parts(self) -> list[str]:
        """The parts of its dataset that the run reads."""
        wanted = {"all", "train", self.split, *(["valid"] if self.wants_validation else [])}
        wanted |= {WITHOUT_QUESTIONS} if self.split == "test" else set()
        return [part for part in self.corpus.dataset.all_parts if part in wanted]

    @cached_property
    def data_key(self) -> str:
        """Shared by runs that learn from, and are scored on, the same problems in each fold."""
        return describe_data(self.corpus, self.split)["data_key"]

    @cached_property
    def cell_key(self) -> str:
        """Shared by runs that differ only in fold and seed."""
        versions = {"backbone": self.cell.backbone.version, "method": self.cell.method.version}
        return digest([self.data_key, self.cell.names, versions, self._hashed_settings])

    @cached_property
    def stages(self) -> dict[str, str]:
        """The ids of the stages that the run shares with others, by name."""
        facts, ids = {**self.cell.names, **self.settings}, {}
        data = [self.data_key, self.wants_validation, self.fold, self.seed]
        for owner in self.cell.backbone, self.cell.method:
            for name, stage in owner.stages.items():
                if all(facts.get(key) in values for key, values in stage.get("when", {}).items()):
                    reads = tuple(stage.get("settings", ()))
                    read = {k: v for k, v in self._hashed_settings.items() if k.startswith(reads)}
                    key = digest([data, owner.name, owner.version, read])
                    ids[name] = f"{self.cell.dataset}_{name}_f{self.fold}_s{self.seed}_{key}"
        return ids

    def unfinished_stages(self, out: Path) -> set[str]:
        return {own for own in self.stages.values() if not StageFolder.of(out, own).result.exists()}

    @cached_property
    def _hashed_settings(self) -> dict[str, Any]:
        neutral = self.cell.neutral
        found = {  # these count by what they came to, not by how it was asked for
            PARSER: "spacy" if self.corpus.parsed else "none",
            KNOWLEDGE: self.knowledge and self.knowledge.identity,
        }
        return {
            key: found.get(key, value)
            for key, value in self.settings.items()
            if key not in _NOT_HASHED and not (key in neutral and neutral[key] == value)
        }

    @cached_property
    def id(self) -> str:
        words = [*self.cell.names.values(), f"f{self.fold}", f"s{self.seed}"]
        words += ["valid"] if self.split == "valid" else []
        return "_".join([*words, digest([self.cell_key, self.fold, self.seed])])

    @property
    def shown_settings(self) -> dict[str, Any]:
        """With each of the user's files named by its title rather than by its path."""
        files = {
            TRAIN_FILE: self.corpus.train_file,
            KNOWLEDGE: self.knowledge and self.knowledge.origin,
        }
        titles = {key: file.title for key, file in files.items() if isinstance(file, UserFile)}
        return {**self.settings, **titles}

    @property
    def variant(self) -> str:
        """The settings that differ from the plain cell's; empty for a plain cell."""
        return " ".join(
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in sorted(self.shown_settings.items())
            if key not in (*_NOT_HASHED, "validate") and value != self.cell.defaults[key]
        )

    @property
    def label(self) -> str:
        """For progress lines."""
        dataset = self.corpus.dataset
        fold = f"fold {self.fold}" if dataset.folds > 1 else ""
        words = dataset.name, self.cell.title, self.variant, fold, f"seed {self.seed}"
        return ", ".join(filter(None, words))

    def describe(self) -> dict[str, Any]:
        """What a report needs to know of the run, without this machine's configs or data."""
        data = describe_data(self.corpus, self.split)
        titles = {"backbone": self.cell.backbone.title, "method": self.cell.method.title}
        return {
            "id": self.id,
            **self.cell.names,
            "variant": self.variant,
            "fold": self.fold,
            "seed": self.seed,
            **data,
            "supervision": self.supervision,
            "titles": data["titles"] | titles,
            "cell_key": self.cell_key,
        }


def describe_data(corpus: Corpus, split: str) -> dict[str, Any]:
    dataset = corpus.dataset
    reading = {"language": dataset.language, "convention": dataset.typed}
    return {
        "dataset": dataset.name,
        "split": split,
        "folds": dataset.folds,
        "protocol": dataset.protocol,
        "metric": dataset.metric,
        "train_file": corpus.train_file and corpus.train_file.title,
        "titles": {"dataset": dataset.title},
        "data_key": digest([corpus.identity(), split]),
        **({"reading": reading} if dataset.contents else {}),
    }
