"""What `tune` stores: each cell's trials, and the grid file of the winners."""

from pathlib import Path
from typing import Any

import yaml

from mwpbench.errors import MwpbenchError
from mwpbench.files import write_text
from mwpbench.store.documents import Document, read_document, write_document
from mwpbench.tabular.user_file import read_text

_HEADER = "# Written by mwpbench tune. `mwpbench sweep --grid` scores these on the test set.\n"


class Trials(Document, frozen=True, kw_only=True):
    """`tuning/<id>.json`: the settings proposed for a cell. Their runs hold the scores."""

    by_fold: dict[str, list[dict[str, Any]]] = {}
    block: str | None = None  # the cell's entry in the grid file, as it was last written


class TrialsFile:
    """A cell's stored trials, so that a later call tries the same ones, whatever its Optuna."""

    def __init__(self, out: Path, name: str) -> None:
        self._path = out / "tuning" / f"{name}.json"
        stored = read_document(self._path, Trials) if self._path.exists() else Trials()
        self._by_fold = stored.by_fold
        self._block = stored.block

    def settings_of(self, fold: int, number: int) -> dict[str, Any] | None:
        """The settings of a fold's trial, counted from 0; None if it is yet to be proposed."""
        trials = self._by_fold.get(str(fold), [])
        return trials[number] if number < len(trials) else None

    def add(self, fold: int, settings: dict[str, Any]) -> None:
        self._by_fold.setdefault(str(fold), []).append(settings)
        self._save()

    def write_winners(self, grid: Path, block: dict[str, Any]) -> None:
        """Put the cell's block into the grid file, in place of its earlier one if that is unedited.

        The rest of the file stays as it is, with other cells' winners and the user's comments.
        """
        text = read_winners(grid)
        new = yaml.safe_dump([block], sort_keys=False, allow_unicode=True)
        if self._block and f"\n{self._block}" in text:
            text = text.replace(f"\n{self._block}", f"\n{new}", 1)
        elif f"\n{new}" not in text:
            text += new
        write_text(grid, text)
        self._block = new
        self._save()

    def _save(self) -> None:
        write_document(self._path, Trials(by_fold=self._by_fold, block=self._block))


def read_winners(grid: Path) -> str:
    """The text of a grid file of winners, to which a block can be added. Any other is refused."""
    if not grid.exists():
        return _HEADER
    text = read_text(grid).rstrip("\n") + "\n"
    try:
        is_ours = text.startswith(_HEADER) and isinstance(yaml.safe_load(f"{text}- a: 1"), list)
    except (RecursionError, ValueError, yaml.YAMLError):
        is_ours = False
    if not is_ours:
        raise MwpbenchError(f"{grid} is there already, and is left as it is: name a new file")
    return text
