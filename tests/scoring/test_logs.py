"""Logs of other harnesses. Those in logs/ were written by the tools, on four problems of `toy`.

lm-evaluation-harness 0.4.13 had one shot and two filters; Inspect 0.3.298 had reasoning, and its
JSON was saved again without indentation; lighteval 0.13.0 had an instruction. Each asked a mock
twice for each problem, and the mock was right five times.
"""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, Problem, add_system, load_problems, score_file
from mwpbench.data.text import RAW, read_question
from mwpbench.scoring.matching import PROMPT, match_problems
from mwpbench.tabular.rows import Row, by_canonical_name

LOGS = Path(__file__).with_name("logs")


@pytest.mark.parametrize(
    "name", ["lm-eval.jsonl", "inspect.json", "inspect.eval", "lighteval.parquet"]
)
def test_a_log_is_read_as_it_is_with_repeats_as_seeds(name, tmp_path):
    scores = score_file(LOGS / name, "toy", save=tmp_path / "judged.jsonl")
    assert (scores["seeds"], scores["missing"], scores["unparsed"]) == (2, 2 * 296, 0)
    rows = [*map(json.loads, (tmp_path / "judged.jsonl").read_text().splitlines())]
    ids = [problem.question.id for problem in load_problems("toy")[5:9]]
    assert [sum(row["correct"] for row in rows if row["id"] == i) for i in ids] == [1, 2, 2, 0]


def test_a_log_joins_a_leaderboard_as_a_prompted_model(tmp_path):
    add_system(LOGS / "inspect.eval", "toy", "Mock", out=tmp_path, supervision="none")
    assert "training data may hold" in (tmp_path / "report" / "toy.md").read_text()


def changed(tmp_path, name, change):
    records = [*map(json.loads, (LOGS / name).read_text().splitlines())]
    change(records[0])
    (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "inspect.json",
            lambda log: log["samples"][2].update(error={"message": "429"}),
            "record 3: its request failed",
        ),
        (
            "inspect.json",
            lambda log: log["samples"][1].update(output=[]),
            "record 2: it is not as Inspect",
        ),
        ("inspect.json", lambda log: log.update(samples=None, reductions=None), "has no samples"),
        ("lm-eval.jsonl", lambda line: line.update(resps=[[[-1.5, False]]]), "no generated text"),
        (
            "lm-eval.jsonl",
            lambda line: line.update(doc={"q": "What is 2 + 2?"}),
            "has no problem in 'What is 2",
        ),
    ],
)
def test_what_cannot_be_scored_is_refused(tmp_path, name, change, message):
    with pytest.raises(MwpbenchError, match=message):
        score_file(changed(tmp_path, name, change), "toy")


@pytest.mark.parametrize("cut", [slice(0, 9000), slice(3000, None)])
def test_a_damaged_archive_is_refused(tmp_path, cut):
    (tmp_path / "cut.eval").write_bytes((LOGS / "inspect.eval").read_bytes()[cut])
    with pytest.raises(MwpbenchError, match=r"cut\.eval"):
        score_file(tmp_path / "cut.eval", "toy")


@given(st.lists(st.integers(1, 120), min_size=1, max_size=5), st.sampled_from(["", "\nAnswer:"]))
def test_the_last_problem_of_a_prompt_is_the_one_that_is_asked(numbers, ending):
    """Among texts of which one may end another."""
    problems = [Problem(read_question(str(n), f"{n} figs. Why?", RAW), n) for n in range(1, 121)]
    prompt = "".join(f"Question: {n} Figs.  why?\n" for n in numbers) + ending
    row = Row(Path("log"), "record 1", by_canonical_name({PROMPT: prompt}))
    assert match_problems([row], problems) == [problems[numbers[-1] - 1]]
