"""Where users wait: whole commands, in turns with the same commands of the release 0.1.0."""

import json
import shutil
from itertools import cycle, islice

import pytest

import mwpbench


def compare(race, both, work, most, rounds=3):
    """Do the work once with each version to fill its caches, and then time it."""
    now, then = both
    for checkout in both:
        work(checkout)
    result = race(lambda: work(now), lambda: work(then), rounds, warm=False)
    race.note("seconds", 1 / result.rate)
    race.note("seconds for the release", 1 / result.baseline)
    race.note("of the release's time", 1 / result.ratio, most=most)


def test_a_further_smoke_run(race, both):
    """From the times at which a sweep's runs end, so that its start and report do not count."""

    def seconds_a_run(checkout):
        results = checkout.folder.glob("results/runs/*/result.json")
        ends = sorted(path.stat().st_mtime for path in results)
        return (ends[-1] - ends[0]) / (len(ends) - 1)

    now, then = both
    words = "sweep", "preset=smoke", "seed=range(6)", "--jobs", 1
    race(lambda: now(*words), lambda: then(*words), rounds=1, warm=False)
    ours = race.note("seconds", seconds_a_run(now))
    theirs = race.note("seconds for the release", seconds_a_run(then))
    race.note("of the release's time", ours / theirs, most=1 / 5)


@pytest.mark.parametrize(("cached", "most"), [(False, 1 / 3), (True, 1 / 10)])
def test_report(race, both, release, cached, most):
    def report(checkout):
        if not cached:
            shutil.rmtree(checkout.folder / "cache", ignore_errors=True)
        return checkout("report", release / "leaderboards", "--out", "report")

    compare(race, both, report, most, rounds=1)


def test_table(race, both, release):
    compare(race, both, lambda checkout: checkout("table", release / "leaderboards"), 1 / 2)


def test_compare(race, both, release):
    sides = [f"{release / 'leaderboards'}:gts+{method}" for method in ("leap", "ori")]
    words = "compare", *sides, "--dataset", "mawps-1921", "--preset", "small"
    compare(race, both, lambda checkout: checkout(*words), 1 / 2)


def test_solve(race, both):
    for checkout in both:
        checkout("run", "preset=smoke")
    words = "solve", "results", "Ann had 9 figs and ate 4. How many are left?"
    compare(race, both, lambda checkout: checkout(*words), 1 / 2)


def test_score(race, both, tmp_path):
    """4,000 responses in prose, with three steps each."""
    problems = islice(cycle(mwpbench.load_problems("toy", "all")), 4000)
    with (tmp_path / "data.jsonl").open("w") as data, (tmp_path / "said.jsonl").open("w") as said:
        for day, problem in enumerate(problems):
            text = f"On day {day}: {problem.question.text}"
            steps = (f"Step {step}: we have {day} + {step} = {day + step}." for step in (1, 2, 3))
            response = " ".join([text, *steps, f"So there are {problem.answer:g} of them."])
            print(json.dumps({"id": day, "text": text, "answer": problem.answer}), file=data)
            print(json.dumps({"id": day, "response": response}), file=said)
    words = "score", tmp_path / "said.jsonl", "--dataset", tmp_path / "data.jsonl"
    compare(race, both, lambda checkout: checkout(*words), 1 / 2)


def test_a_users_dataset_the_second_time(race, both, tmp_path):
    problems = islice(cycle(mwpbench.load_problems("toy", "all")), 20_000)
    with (tmp_path / "own.jsonl").open("w") as lines:
        for day, problem in enumerate(problems):
            row = {"text": f"On day {day}: {problem.question.text}", "answer": problem.answer}
            print(json.dumps(row), file=lines)
    words = "sweep", f"dataset={tmp_path / 'own.jsonl'}", "method=enum", "--dry-run"
    compare(race, both, lambda checkout: checkout(*words), 1 / 5)
