"""ENUM's enumerator on one core, on Math23K and on MathQA, which has the most numbers."""

import time

import numpy as np
from workloads import set_up

from mwpbaselines.batch import Array
from mwpbaselines.search.candidates import rules_of
from mwpbaselines.search.enumeration import enumerate_hits
from mwpbaselines.search.parts import MAX_NUMBERS, parts_for
from mwpbaselines.search.space import Space
from mwpbench import Example
from mwpbench.runs.provenance import peak_memory_mb, provenance

TARGETS = {3: "0.5", 4: "5", 5: "none"}  # milliseconds a problem
PROBLEMS = 2000


def measure(dataset: str, split: str) -> None:
    context, problems = set_up({"dataset": dataset, "method": "enum"}, split)
    space = Space([Example(p.question, p.answer) for p in problems], context.settings)
    counts = np.minimum(space.last_symbols - space.symbols.first_slot, MAX_NUMBERS)
    chosen = np.random.default_rng(0).permutation(space.searchable)[:PROBLEMS]
    parts = {count: parts_for(space.symbols.constants, int(count)) for count in set(counts[chosen])}
    rules, allowance = rules_of(context.settings), context.settings["method.attempts_a_problem"]

    def work(row: int, most: int) -> tuple[float, int]:
        goal = counts[row], space.answers[row], most
        started = time.perf_counter()
        spent = enumerate_hits(parts[counts[row]], space.values[row], *goal, rules, allowance)[1]
        return 1000 * (time.perf_counter() - started), spent

    work(chosen[0], 1)  # it compiles
    print(f"{dataset}: {len(chosen):,} problems, with up to {counts[chosen].max()} numbers")
    for most, target in TARGETS.items():
        times, attempts = np.array([work(row, most) for row in chosen]).T
        trees = tree_counts(counts[chosen] + len(space.symbols.constants), most)
        print(
            f"  {most} operators: {times.mean():.2f} ms a problem (target: {target}), at worst "
            f"{times.max():.0f}; {np.mean(attempts >= allowance):.1%} cut off; "
            f"{np.median(trees / attempts):,.0f} trees an attempt at the median"
        )


def tree_counts(leaves: Array, most: int) -> Array:
    """How many trees brute force would execute."""
    shapes = (1, 1, 2, 5, 14, 42)
    return np.sum([shapes[n] * 4.0**n * leaves ** (n + 1.0) for n in range(most + 1)], axis=0)


if __name__ == "__main__":
    print(f"{provenance()['cpu']}, one thread")
    measure("math23k", "train")
    measure("mathqa", "valid")
    print(f"Peak memory: {peak_memory_mb()} MiB")
