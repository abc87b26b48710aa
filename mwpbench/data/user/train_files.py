"""Reading the file that `dataset.train_file` names."""

from dataclasses import replace
from pathlib import Path

from mwpbench.data.chinese import language_of, segmented
from mwpbench.data.dataset import Dataset
from mwpbench.data.readers.common import check_size
from mwpbench.data.text import TYPED
from mwpbench.data.user.columns import read_columns
from mwpbench.data.user.layouts import LAYOUTS, OURS, choose_layout
from mwpbench.data.user.opening import splits_of, with_ids
from mwpbench.errors import MwpbenchError
from mwpbench.problem import Problem
from mwpbench.tabular.reading import read_records
from mwpbench.tabular.renaming import Renaming
from mwpbench.tabular.rows import satisfies


def read_train_file(path: Path, dataset: Dataset, renaming: Renaming) -> list[Problem]:
    """The training problems of a file in the dataset's own layout, or in any of a user's dataset.

    Texts in our columns are read as the dataset reads its own, so that training and test problems
    have the same words. Rows whose `split` is not `train` are left out.
    """
    native = dataset.train_layout
    wanted = [native.columns] if native else []
    records = read_records(path, *wanted, *(own.columns for own in LAYOUTS), renaming=renaming)
    renaming.check_found(renaming.roles_in(records), path)
    splits = splits_of(records)
    records = [r for r, split in zip(records, splits, strict=True) if split in (None, "train")]
    if not records:
        raise MwpbenchError(f"{path}: no record's 'split' is train")
    if native and not renaming and satisfies(records[0].fields, wanted):
        problems = native.read(records)
    else:
        layout = choose_layout(records)
        records = with_ids(records, [None] * len(records), layout)
        if layout.name == OURS:
            conventions = native.convention if native else None, TYPED[dataset.typed]
            problems = read_columns(records, layout.columns[0], *conventions)
        else:
            problems = layout.read(records)
        problems = [replace(p, question=segmented(p.question)) for p in problems]
        if language_of(problem.question.text for problem in problems) != dataset.language:
            raise MwpbenchError(f"{path}: its problems are not in the language of {dataset.name}")
    for record, problem in zip(records, problems, strict=True):
        check_size(problem.question, f"{path}, {record.place}")
    return problems
