"""Answering files of problems with trained runs."""

import io
import json
import sys
from collections import Counter
from itertools import product

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mwpbaselines.backbones.beam import best_expressions
from mwpbaselines.inputs import Targets
from mwpbaselines.search.space import padded
from mwpbaselines.settings.neural import DecodeSettings
from mwpbench import MwpbenchError, export_dataset, predict, run_one, score_file
from mwpbench.data.text import RAW, read_question
from mwpbench.data.user.unanswered import read_asked, rows_of_file
from mwpbench.scoring.outcome import Outcome
from mwpbench.scoring.voting import Ballot, pooled, winner
from mwpbench.tabular.options import ReadOptions
from mwpbench.testing import Trial

FIGS = "Ann had 9 figs, and ate 4. How many are left?"
PENS = "Bo has 3 boxes with 12 pens each. How many pens are there?"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    for seed in range(3):
        run_one({"preset": "smoke", "seed": seed}, out=out)
    run_one({"preset": "smoke", "backbone": "multi-ed", "parser": "none"}, out=out)
    export_dataset("toy").drop(columns=["answer", "equation", "correct"]).to_json(
        out / "asked.jsonl", orient="records", lines=True
    )
    return out


@pytest.fixture
def run(sweep):
    return next(sweep.glob("runs/*gts*_s0_*"))


def stored(folder):
    return [json.loads(line) for line in (folder / "predictions.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("top", [1, 12])
@pytest.mark.parametrize("backbone", ["gts", "multi-ed"])
def test_a_run_gives_its_scored_answers_however_many_candidates_are_listed(sweep, backbone, top):
    folder = next(sweep.glob(f"runs/*{backbone}*_s0_*"))
    rows = predict(folder, sweep / "asked.jsonl", top=top)
    fields = "id", "answer", "expression"
    assert [[r[k] for k in fields] for r in rows] == [
        [r[k] for k in fields] for r in stored(folder)
    ]
    for row in rows:
        probabilities = [candidate["probability"] for candidate in row["candidates"]]
        assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) < 1.0001
        assert len({c["expression"] for c in row["candidates"]}) == len(probabilities) <= top
    assert max(len(row["candidates"]) for row in rows) == top


def test_a_wide_beam_lists_the_likeliest_trees_with_their_exact_probabilities(tmp_path):
    torch.manual_seed(0)
    trial = Trial({"method": "reinforce", "method.constants": "none"}, tmp_path)
    solver = trial.solver
    trial.examples[0] = type(trial.examples[0])(read_question("q", FIGS, RAW), 5)
    problems = solver.build(trial.examples[:1])
    model = solver.model.double().eval()
    memory = model(problems.batch(torch.arange(1).numpy(), "cpu"))
    first = model.symbols.first_leaf
    leaves = first, first + 1
    trees = [*product(leaves), *product(range(1, first), leaves, leaves)]
    targets = Targets.of(
        padded(trees), torch.zeros(len(trees), dtype=int).numpy(), model.symbols, "cpu"
    )
    exact = sorted(zip(model.score(memory, targets).sum(1).tolist(), trees, strict=True))[::-1][:6]
    room_for_all = DecodeSettings(beam=(first + len(leaves)) ** 3, max_symbols=3)
    found = best_expressions(model.heads[0], memory, room_for_all, None, 6)
    assert [tuple(filter(None, one.symbols[0].tolist())) for one in found] == [t for _, t in exact]
    assert [one.scores.item() for one in found] == pytest.approx([score for score, _ in exact])


def test_a_cells_seeds_vote(sweep):
    rows = predict(f"{sweep}:gts+ori", sweep / "asked.jsonl")
    seeds = zip(*map(stored, sweep.glob("runs/*gts*")), strict=True)
    assert {row["votes"] for row in rows} == {1, 2, 3}
    for row, of_seeds in zip(rows, seeds, strict=True):
        counts = Counter(round(one["answer"], 6) for one in of_seeds if one["answer"] is not None)
        assert counts[round(row["answer"], 6)] == row["votes"] == max(counts.values())


def test_a_short_list_of_candidates_is_the_start_of_a_longer_one(sweep):
    short, long = (predict(f"{sweep}:gts+ori", [FIGS, PENS], top=top) for top in (2, 5))
    assert [row["candidates"] for row in short] == [row["candidates"][:2] for row in long]


def said(expression, answer, probability):
    outcome = Outcome(id="q", expression=expression, answer=answer, correct=False)
    return Ballot(outcome, [(outcome, probability)])


def test_votes_go_by_value_and_the_surest_model_breaks_a_tie():
    ballots = [said("9 * 4", 36, 0.9), said("4 + 9", 13, 0.3), said("9 + 4", 13, 0.6)]
    chosen, votes = winner(ballots)
    assert (chosen.expression, votes) == ("9 + 4", 2)
    assert winner(ballots[::2])[0].answer == winner(ballots[::-2])[0].answer == 36
    assert winner([said("1 / 0", None, 0.9)] * 2 + ballots[1:2])[0].answer == 13
    assert [p for _, p in pooled([*ballots, ballots[1]])] == pytest.approx([0.225, 0.15, 0.15])


def test_its_output_can_be_scored(sweep, run, cli, tmp_path):
    status, out, _ = cli("predict", run, sweep / "asked.jsonl", "--top", 3)
    (tmp_path / "answers.jsonl").write_text(out)
    wanted = json.loads((run / "result.json").read_text())["metrics"]["answer_accuracy"]
    assert status == 0
    assert score_file(tmp_path / "answers.jsonl", "toy")["answer_accuracy"] == wanted


FILES = {
    "numbered.txt": f"Problem\n1. {FIGS}\n2) {PENS}",
    "bracketed.txt": f"[1] {FIGS}\n[2] {PENS}",
    "texts.json": json.dumps([FIGS, PENS], indent=1),
    "mixed.jsonl": json.dumps({"question": FIGS, "text": None}) + json.dumps({"question": PENS}),
    "a.txt": f"{FIGS}\r\n\r\n{PENS}",
    "a.csv": f'\ufeffQuestion;note\n"{FIGS}";x\n{PENS};\n',
    "a.json": json.dumps(
        [
            {"Body": t.partition(" How")[0], "Question": "How" + t.partition(" How")[2]}
            for t in (FIGS, PENS)
        ]
    ),
    "a.jsonl": json.dumps({"text": FIGS, "answer": "?"}) + "\n" + json.dumps({"text": PENS}),
}


@pytest.mark.parametrize("name", FILES)
def test_files_standard_input_lists_and_frames_give_the_same(run, name, tmp_path, cli, monkeypatch):
    wanted = predict(run, [FIGS, PENS])
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert predict(run, tmp_path / name) == wanted
    assert predict(run, pd.DataFrame({"input": [FIGS, PENS]}), columns="text=input") == wanted
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[name].encode())))
    assert list(map(json.loads, cli("predict", run, "-")[1].splitlines())) == wanted


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("a.jsonl", '{"id": "b", "text": ', "line 3: not JSON"),
        ("a.jsonl", "oops", "line 2: not JSON"),
        ("a.jsonl", '{"id": "b", "text": null}', "record 2: 'text' is missing"),
        ("a.jsonl", '{"id": "b", "text": "No number."}', "record 2: 'No number.' has no number"),
        ("a.jsonl", json.dumps({"text": "1 " * 300}), "record 2: the text is past the limit"),
        ("a.csv", f"b,{FIGS}", "line 3: it has 3 cells"),
    ],
)
def test_a_bad_row_is_named_and_loses_no_other(run, name, bad, message, tmp_path, cli):
    lines = [json.dumps({"id": "a", "text": PENS}), bad, json.dumps({"id": "c", "text": PENS})]
    if name == "a.csv":
        lines = ["id,text", f"a,{PENS}", bad, f"c,{PENS}"]
    (tmp_path / name).write_text("\n".join(lines))
    status, out, err = cli("predict", run, tmp_path / name)
    first, second, third = map(json.loads, out.splitlines())
    assert status == 1 and f"{name}, {message}" in err and message in second["error"]
    assert (first["id"], third["id"]) == ("a", "c") and first["answer"] == third[
        "answer"
    ] is not None


def test_what_is_wrong_with_the_whole_request_is_refused(run, tmp_path):
    with pytest.raises(MwpbenchError, match="it needs the columns text"):
        predict(run, [{"prompt": FIGS}])
    with pytest.raises(MwpbenchError, match="top should be from 1 to 100"):
        predict(run, [FIGS], top=0)
    with pytest.raises(MwpbenchError, match="no such file"):
        predict(run, tmp_path / "none.csv")
    for mistaken in FIGS * 10, {"question": [FIGS]}:
        with pytest.raises(MwpbenchError, match="a list"):
            predict(run, mistaken)
    assert predict(run, []) == [] and "error" in predict(run, [""])[0]


@given(st.lists(st.text().map(lambda text: "{" + " ".join(text.split())), max_size=4))
def test_broken_lines_never_take_a_sound_one_with_them(tmp_path_factory, broken):
    sound = [json.dumps({"id": f"sound-{n}", "text": FIGS}) for n in range(len(broken) + 2)]
    lines = [line for pair in zip(sound, [*broken, "", ""], strict=True) for line in pair]
    path = tmp_path_factory.getbasetemp() / "lines.jsonl"
    path.write_text("\n".join(lines).replace("\0", ""))
    asked = read_asked(rows_of_file(path, ReadOptions()), RAW, "en")
    assert sum(entry.id.startswith("sound") for entry in asked) == len(sound)
