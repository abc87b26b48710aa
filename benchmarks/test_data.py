"""Preparing problems, and reading them back from the cache."""

import json
import shutil
from itertools import cycle, islice

from fresh import peak_mb

import mwpbench


def test_math23k(race, monkeypatch, tmp_path):
    """Preparing is timed as a whole process, with the source files fetched already."""
    monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path))

    def load():
        return len(mwpbench.load_problems("math23k", "all"))

    def prepare():
        shutil.rmtree(tmp_path / "prepared")
        race.note("MiB at the peak", peak_mb("mwpbench.load_problems('math23k', 'all')"))
        return count

    count = load()
    result = race(load, prepare, rounds=3, warm=False)
    race.note("seconds to prepare", count / result.baseline, most=10)
    race.note("seconds from the cache", count / result.rate, most=1)
    race.note("times as fast from the cache", result.ratio)


def test_ten_times_a_users_rows(race, monkeypatch, tmp_path):
    monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path))
    problems = mwpbench.load_problems("toy", "all")

    def reading(count):
        file = tmp_path / f"{count}.jsonl"
        with file.open("w") as lines:
            for row, own in enumerate(islice(cycle(problems), count)):
                text = f"On day {row}: {own.question.text}"
                print(json.dumps({"text": text, "answer": own.answer}), file=lines)

        def read():
            peak = peak_mb("mwpbench.load_problems(sys.argv[1], 'all')", file)
            race.note(f"MiB at the peak for {count:,}", peak)
            return count

        return read

    result = race(reading(100_000), reading(10_000), rounds=1, warm=False)
    race.note("rows/s", result.rate)
    race.note("times the speed on 10,000", result.ratio)
