"""A column's role is the same in every layout, and a file with two readings is refused."""

import json

import pytest

from mwpbench import MwpbenchError, compare, load_problems, score_file

THINGS = ["pens", "cups", "hats", "keys", "maps", "toys", "jars", "pins"]
NAMES = ["Ada", "Ben", "Cai", "Dee", "Eli", "Fay", "Gus", "Hal", "Ivy", "Jon"]
LAYOUTS = {
    "ours": lambda text, answer: {"text": text, "answer": answer},
    "GSM8K": lambda text, answer: {"question": text, "answer": f"#### {answer}"},
    "SVAMP": lambda text, answer: {"Body": text, "Question": "Say.", "Answer": answer},
    "MAWPS": lambda text, answer: {"sQuestion": text, "lSolutions": [answer]},
    "MWPToolkit": lambda text, answer: {"original_text": text, "ans": answer},
}


@pytest.fixture
def save(tmp_path):
    def write(rows, name="mine.json"):
        (tmp_path / name).write_text(json.dumps(rows))
        return tmp_path / name

    return write


def stories(layout, column="group"):
    """Ten problems about each thing. Their names differ, so only the column relates them."""
    return [
        LAYOUTS[layout](f"{name} has {count} {thing} and finds 2. How many now?", count + 2)
        | {"id": f"{thing}-{name}", column: thing, "category": name}
        for thing in THINGS
        for count, name in enumerate(NAMES, start=3)
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("column", ["group", "template"])
def test_groups_and_categories_count_in_every_layout(save, layout, column):
    path = save(stories(layout, column))
    columns = None if column == "group" else {"group": column}
    train, test = (load_problems(path, split, columns=columns) for split in ("train", "test"))
    assert {problem.group for problem in train + test} == set(THINGS)
    assert {problem.group for problem in train}.isdisjoint(problem.group for problem in test)
    assert {problem.category for problem in test} == set(NAMES)


def test_ids_that_mostly_repeat_name_the_templates(save):
    rows = [row | {"id": row.pop("group")} for row in stories("GSM8K")]
    assert {problem.group for problem in load_problems(save(rows), "all")} == set(THINGS)


def test_two_files_are_compared_by_their_groups(save):
    """One wins five whole groups and the other three, which says next to nothing."""
    rows = [row | {"split": "test"} for row in stories("GSM8K")]
    answers = {problem.question.id: problem.answer for problem in load_problems(save(rows))}

    def right_on(things):
        said = [
            {"id": name, "answer": answer if name[:4] in things else 0}
            for name, answer in answers.items()
        ]
        return save(said, f"{things[0]}.json")

    found = compare(right_on(THINGS[:5]), right_on(THINGS[5:]), dataset=save(rows))
    assert found["delta"] == 0.25 and found["ci"][0] < 0 < found["ci"][1]
    assert found["p"] == pytest.approx(2 * (1 + 8 + 28 + 56) / 2**8)


def test_problems_keyed_by_their_ids(save):
    keyed = {f"k{n}": {"question": f"Add {n} and 2.", "answer": n + 2} for n in (5, 6, 7)}
    problems = load_problems(save(keyed), "all")
    assert {p.question.id: p.answer for p in problems} == {"k5": 7, "k6": 8, "k7": 9}


def test_answers_are_computed_for_a_file_that_has_only_equations(save):
    rows = [{"text": f"Halve {n} with 2 cuts.", "equation": f"x={n}/2"} for n in (5, 8)]
    assert sorted(problem.answer for problem in load_problems(save(rows), "all")) == [2.5, 4]
    with pytest.raises(MwpbenchError, match=r"record 3: .* cannot be computed"):
        load_problems(save([*rows, {"text": "Add 1 and 2.", "equation": "1 +"}]), "all")


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        ({"text": "Add 1 and 2.", "equation": "1+2", "result": 4}, None, "answer=result"),
        (
            {"text": "Add 1 and 2, please.", "question": "Add 10 and 20, please.", "answer": 3},
            None,
            "--columns text=question",
        ),
        (
            {"sQuestion": "Add 1 and 2.", "lSolutions": [3], "pick": "a"},
            "correct=pick",
            "no use for --columns correct",
        ),
    ],
)
def test_a_file_with_two_readings_is_refused_with_the_way_to_choose(save, row, columns, message):
    with pytest.raises(MwpbenchError, match=message):
        load_problems(save([row]), "all", columns=columns)


def test_a_key_that_json_repeats_is_refused(tmp_path):
    (tmp_path / "twice.json").write_text('[{"text": "Add 1 and 2.", "answer": 3, "answer": 4}]')
    with pytest.raises(MwpbenchError, match=r"twice.json.*'answer'"):
        load_problems(tmp_path / "twice.json", "all")


def test_a_percent_sign_among_bare_percentages_is_read_as_they_are(save):
    text = "What percent of 200 is {}?"
    rows = [{"text": text.format(2 * n), "answer": n, "id": n} for n in (25, 20, 10, 5)]
    rows[-1]["answer"] = "5%"
    dataset = save([row | {"split": "test"} for row in rows])
    said = save([{"id": n, "response": f"{n}%"} for n in (25, 20, 10, 5)], "said.json")
    assert score_file(said, dataset)["answer_accuracy"] == 1
