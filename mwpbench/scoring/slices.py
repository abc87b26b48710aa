"""Facts about scored problems that reports slice by. None of them is a problem's text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from mwpbench.data.duplicates import occur_in
from mwpbench.problem import Problem, masked_text
from mwpbench.scoring.judge import judge
from mwpbench.solver import Prediction

_SIMILARITIES_PER_CHUNK = 2**22


def describe_problems(train: Sequence[Problem], scored: Sequence[Problem]) -> dict[str, list[Any]]:
    """Compute the facts that reports slice by, as columns with an entry for each scored problem.

    The `floor_` columns judge the nearest-neighbour baseline. `ProblemFacts` lists them all.
    """
    baseline = [
        judge(problem, Prediction(expression=nearest.equation if nearest else None))
        for problem, nearest in zip(scored, most_similar(train, scored), strict=True)
    ]
    facts: dict[str, list[Any]] = {
        "seen": occur_in(scored, train, "masked"),
        "operators": [len(p.equation.prefix) // 2 if p.equation else None for p in scored],
        "category": [problem.category for problem in scored],
    }
    if not any(problem.equation for problem in train):
        return facts
    return facts | {
        "floor_answer_accuracy": [outcome.correct for outcome in baseline],
        "floor_option_accuracy": [bool(outcome.option_correct) for outcome in baseline],
        "floor_equation_accuracy": [outcome.equivalent for outcome in baseline],
    }


def most_similar(train: Sequence[Problem], scored: Sequence[Problem]) -> list[Problem | None]:
    """For each scored problem, find the nearest training one with an equation and as many numbers.

    Likeness is the cosine of the masked texts' TF-IDF vectors. On a tie the earliest is taken.
    """
    import numpy as np

    usable = [problem for problem in train if problem.equation]
    vectors = _tf_idf([masked_text(p.question).split() for p in (*usable, *scored)], len(usable))
    counts = np.array([len(problem.question.numbers) for problem in (*usable, *scored)])
    found: list[Problem | None] = [None] * len(scored)
    for count in np.intersect1d(counts[: len(usable)], counts[len(usable) :]):
        alike = np.flatnonzero(counts == count)
        candidates, asked = alike[alike < len(usable)], alike[alike >= len(usable)]
        columns = vectors[candidates].T.tocsr()
        chunks = 1 + len(asked) * len(candidates) // _SIMILARITIES_PER_CHUNK
        for rows in np.array_split(asked, chunks):
            best = (vectors[rows] @ columns).toarray().round(12).argmax(1)
            for row, place in zip(rows, candidates[best], strict=True):
                found[row - len(usable)] = usable[place]
    return found


def _tf_idf(texts: list[list[str]], training: int) -> Any:
    """Make TF-IDF rows of length 1, with the vocabulary and IDF of the first `training` texts."""
    import numpy as np
    from scipy import sparse

    frequency = Counter(word for text in texts[:training] for word in dict.fromkeys(text))
    ids = {word: index for index, word in enumerate(frequency)}
    rows = [[ids[word] for word in text if word in ids] for text in texts]
    words = np.array([index for row in rows for index in row], dtype=np.int64)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    rarity = 1 + np.log(training / np.array([*frequency.values()], dtype=float))
    matrix = sparse.csr_array((rarity[words], (owners, words)), shape=(len(texts), len(ids)))
    lengths = np.sqrt((matrix * matrix).sum(1)).clip(min=1e-12)
    return sparse.csr_array(matrix / lengths[:, None])
