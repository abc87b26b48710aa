"""Preparing each part of a dataset once, and reading it back."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mwpbench.data import arrow
from mwpbench.data.catalog import find_dataset
from mwpbench.data.dataset import Dataset
from mwpbench.data.decoding import UserFile
from mwpbench.data.parses import cached_parses, parse_file
from mwpbench.data.problem import Problem
from mwpbench.data.readers.common import check_size
from mwpbench.data.sources import FetchError, cache_folder, fetch
from mwpbench.errors import MwpbenchError
from mwpbench.files import digest, staged

# Raise this when prepared problems change in any way, so that old caches are not read.
_LAYOUT = 1


@dataclass(frozen=True)
class Corpus:
    """A dataset, perhaps `parsed` or with its training file replaced. It holds no problems."""

    dataset: Dataset
    train_file: UserFile | None = None
    parsed: bool = False

    @classmethod
    def open(cls, name: str | Path | Dataset, train_file: str | Path | None = None) -> "Corpus":
        dataset = name if isinstance(name, Dataset) else find_dataset(name)
        if train_file is None:
            return cls(dataset)
        if dataset.read_train_file is None:
            raise MwpbenchError(
                f"dataset.train_file: {dataset.name} has no training file to replace "
                f"({dataset.protocol})"
            )
        return cls(dataset, UserFile.open(train_file))

    @property
    def name(self) -> str:
        return self.dataset.key

    def identity(self) -> dict[str, object]:
        """All that decides which problems there are. It needs no download."""
        parts = {part: self._pins(part) for part in self.dataset.parts}
        return {"name": self.name, "version": self.dataset.version, "parts": parts}

    def prepare(self, part: str) -> Path:
        """Fetch, read, parse and store a part, unless the cache has it; return its folder."""
        folder = self._store(part)
        if self.parsed and not parse_file(folder, self.dataset.language).exists():
            self.load(part)
        return folder

    def load(self, part: str) -> list[Problem]:
        problems = self._stored(part)
        if not self.parsed:
            return problems
        language, questions = self.dataset.language, [problem.question for problem in problems]
        parses = cached_parses(parse_file(self._store(part), language), questions, language)
        return [
            replace(problem, question=replace(problem.question, parse=parse))
            for problem, parse in zip(problems, parses, strict=True)
        ]

    def _store(self, part: str) -> Path:
        if part not in self.dataset.all_parts:
            raise MwpbenchError(f"{self.dataset.name} has no {part} split")
        key = digest([_LAYOUT, self.dataset.version, self._pins(part)])
        folder = cache_folder() / "prepared" / f"{self.name}-{part}-{key}"
        if not folder.is_dir():
            problems = self._read(part)
            try:
                with staged(folder) as temporary:
                    arrow.save(problems, temporary)
            except OSError:
                if not folder.is_dir():  # if it is, another process finished first
                    raise
        return folder

    def _stored(self, part: str) -> list[Problem]:
        folder = self._store(part)
        try:
            problems = arrow.load(folder)
            if self._replacement(part) or len(problems) == self.dataset.all_parts[part].size:
                return problems
        except (KeyError, OSError, ValueError):
            pass
        shutil.rmtree(folder, ignore_errors=True)  # damaged, so make it again
        return arrow.load(self._store(part))

    def _replacement(self, part: str) -> tuple[UserFile, Callable[[Path], list[Problem]]] | None:
        read = self.dataset.read_train_file
        return (self.train_file, read) if part == "train" and self.train_file and read else None

    def _pins(self, part: str) -> list[str]:
        if replacement := self._replacement(part):
            return [f"train_file:{replacement[0].sha256}"]
        if contents := self.dataset.contents:
            return [f"contents:{contents.digest}"]
        return [source.pin for source in self.dataset.all_parts[part].sources]

    def _read(self, name: str) -> list[Problem]:
        if replacement := self._replacement(name):
            return _read_replacement(*replacement)
        part = self.dataset.all_parts[name]
        try:
            problems = part.read(*map(fetch, part.sources))
        except FetchError as error:
            if name == "train" and self.dataset.read_train_file:
                raise FetchError(
                    f"{error}\nOr train on a file of yours: dataset.train_file=PATH"
                ) from None
            raise
        if len(problems) != part.size:
            raise MwpbenchError(
                f"{self.name}, part {name}: {len(problems)} problems were read, not {part.size}"
            )
        return problems


def _read_replacement(file: UserFile, read: Callable[[Path], list[Problem]]) -> list[Problem]:
    problems = file.read(read)
    for row, problem in enumerate(problems, start=1):
        check_size(problem.question, f"{file.path}, record {row}")
    return problems
