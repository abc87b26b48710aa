"""Reading the file that `dataset.train_file` names."""

from dataclasses import replace
from pathlib import Path

from mwpbench.data.chinese import language_of, segmented
from mwpbench.data.dataset import Dataset
from mwpbench.data.readers.common import check_size
from mwpbench.data.text import TYPED
from mwpbench.data.user.columns import read_columns
from mwpbench.data.user.layouts import LAYOUTS, STANDARD, choose_layout
from mwpbench.data.user.opening import splits_of, with_ids
from mwpbench.errors import MwpbenchError
from mwpbench.problem import Problem
from mwpbench.tabular.reading import read_rows
from mwpbench.tabular.renaming import Renaming
from mwpbench.tabular.rows import has_columns


def read_train_file(dataset: Dataset, renaming: Renaming, path: Path) -> list[Problem]:
    """The training problems of a file in the dataset's own layout, or in any of a user's dataset.

    Texts in our columns are read as the dataset reads its own, so that training and test problems
    have the same words. Rows whose `split` is not `train` are left out.
    """
    published = dataset.train_layout
    wanted = [published.columns] if published else []
    rows = read_rows(path, *wanted, *(layout.columns for layout in LAYOUTS), renaming=renaming)
    renaming.check_found(renaming.roles_in(rows), path)
    splits = splits_of(rows)
    rows = [r for r, split in zip(rows, splits, strict=True) if split in (None, "train")]
    if not rows:
        raise MwpbenchError(f"{path}: no row's 'split' is train")
    if published and not renaming and has_columns(rows[0].fields, wanted):
        problems = published.read(rows)
    else:
        layout = choose_layout(rows)
        rows = with_ids(rows, [None] * len(rows), layout)
        if layout.name == STANDARD:
            conventions = published.convention if published else None, TYPED[dataset.typed]
            problems = read_columns(rows, layout.columns[0], *conventions)
        else:
            problems = layout.read(rows)
        problems = [replace(p, question=segmented(p.question)) for p in problems]
        if language_of(problem.question.text for problem in problems) != dataset.language:
            raise MwpbenchError(f"{path}: its problems are not in the language of {dataset.name}")
    for row, problem in zip(rows, problems, strict=True):
        check_size(problem.question, f"{path}, {row.place}")
    return problems
