"""Logs of other harnesses. Those in logs/ were written by the tools, on four problems of `toy`.

lm-evaluation-harness 0.4.13 had one shot and two filters; Inspect 0.3.298 had reasoning, and its
JSON was saved again without indentation; lighteval 0.13.0 had an instruction. Each asked a mock
twice for each problem, and the mock was right five times.
"""

import json
import re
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
    scores = score_file(LOGS / name, "toy", partial=True, save=tmp_path / "judged.jsonl")
    assert (scores["seeds"], scores["left_out"], scores["unparsed"]) == (2, 296, 0)
    assert scores["answer_accuracy"] == 5 / 8
    rows = [*map(json.loads, (tmp_path / "judged.jsonl").read_text().splitlines())]
    ids = [problem.question.id for problem in load_problems("toy")[5:9]]
    assert [sum(row["correct"] for row in rows if row["id"] == i) for i in ids] == [1, 2, 2, 0]


@pytest.fixture
def asked(tmp_path):
    """A dataset of just the four problems that the logs answer."""
    rows = [
        {"text": problem.question.text, "answer": problem.answer, "split": "test"}
        for problem in load_problems("toy")[5:9]
    ]
    (tmp_path / "asked.json").write_text(json.dumps(rows))
    return tmp_path / "asked.json"


def test_a_log_joins_a_leaderboard_as_a_prompted_model(tmp_path, asked):
    add_system(LOGS / "inspect.eval", asked, "Mock", out=tmp_path, supervision="none")
    (page,) = (tmp_path / "report").glob("asked*.md")
    assert "training data may hold" in page.read_text()


def test_a_log_of_the_first_problems_is_not_scored_on_all():
    with pytest.raises(MwpbenchError, match=r"answers only 4 of the 300 problems.*--partial"):
        score_file(LOGS / "inspect.eval", "toy")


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


def stopped_for(reason):
    return lambda log: log["samples"][0]["output"]["choices"][0].update(stop_reason=reason)


@pytest.mark.parametrize(
    ("change", "cause", "answered"),
    [
        (lambda log: log.update(status="cancelled"), "did not finish .status 'cancelled'", 4),
        (stopped_for("model_length"), "record 1: its request failed .stop_reason model_length", 3),
        (stopped_for("content_filter"), "stop_reason content_filter", 3),
        (lambda log: log["samples"][0].update(limit={"type": "time"}), "the limit 'time'", 3),
    ],
)
def test_a_failed_request_is_no_wrong_answer(tmp_path, asked, change, cause, answered):
    log = changed(tmp_path, "inspect.json", change)
    with pytest.raises(MwpbenchError, match=f"{cause}.*--partial"):
        score_file(log, asked)
    scores = score_file(log, asked, partial=True)
    assert (scores["problems"], scores["missing"]) == (answered, 0)


def lm_eval_log(tmp_path, records):
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "log.jsonl"


def test_an_older_lm_eval_log_repeats_each_record_without_naming_its_filter(tmp_path, asked):
    records = [
        {
            "doc_id": number,
            "doc": {"question": problem.question.text},
            "arguments": [[problem.question.text, {}]],
            "resps": [[f"#### {problem.answer}"]],
            "filtered_resps": [kept],
        }
        for kept in ("strict", "flexible")
        for number, problem in enumerate(load_problems(asked))
    ]
    scores = score_file(lm_eval_log(tmp_path, records), asked)
    assert (scores["answer_accuracy"], scores["seeds"]) == (1, 1)


@pytest.mark.parametrize("has_prompt", [False, True])
def test_a_problem_is_not_matched_by_the_one_that_it_was_made_from(tmp_path, asked, has_prompt):
    records = []
    for number, problem in enumerate(load_problems(asked)):
        new = re.sub(r"\d+", "777", problem.question.text)
        document = {"question": new, "original": problem.question.text}
        arguments = [[new, {}]] if has_prompt else {}
        records.append(
            {"doc_id": number, "doc": document, "arguments": arguments, "resps": [["1"]]}
        )
    with pytest.raises(MwpbenchError, match=r"record 1: .* has no problem in .*777"):
        score_file(lm_eval_log(tmp_path, records), asked)


def test_a_log_that_expects_other_answers_is_of_another_dataset(tmp_path, asked):
    records = [
        {
            "doc": {"question": f"{problem.question.text} Then add 500."},
            "target": problem.answer + 500,
            "resps": [[str(problem.answer + 500)]],
        }
        for problem in load_problems(asked)
    ]
    with pytest.raises(MwpbenchError, match="a log of another dataset"):
        score_file(lm_eval_log(tmp_path, records), asked)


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
