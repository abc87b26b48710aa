"""Pretrained encoders as the word embedder. The models are tiny, and built here."""

import json
import shutil

import numpy as np
import pytest
import tiny_models
import torch
from samples import TWENTY
from torch.testing import assert_close

import mwpbench
from mwpbaselines import hub
from mwpbaselines.inputs import text_encoder
from mwpbaselines.inputs.features import FrozenFeatures, store_features
from mwpbaselines.inputs.text_encoder import TextEncoder, words_of
from mwpbaselines.testing import _NeuralContract
from mwpbench import MwpbenchError, Workspace
from mwpbench.config.discovery import config_files
from mwpbench.data.text import RAW, read_question
from mwpbench.store.workspace import Stopped
from mwpbench.tasks.plan import plan
from mwpbench.tasks.task import task_graph
from mwpbench.tasks.train import Train
from mwpbench.testing import Trial

QUICK = {"preset": "smoke", "train.epochs": 1, "dataset.train_share": 0.1}
METHODS = "ori", "leap", "leap-ek", "wsfl", "reinforce", "mapo", "lbf", "enum"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("models") / "tiny-bert")


@pytest.fixture
def full_precision(monkeypatch):
    monkeypatch.setattr(text_encoder, "cpu_has_bf16", lambda: False)


def pinned(folder):
    return hub.pin("model.pretrained", str(folder), encoder=True).value


@pytest.mark.parametrize("kind", tiny_models.KINDS)
def test_each_word_gets_the_mean_of_its_own_pieces(tmp_path, kind, full_precision):
    model = TextEncoder(pinned(tiny_models.save(tmp_path, kind)), frozen=False).eval()
    tokenizer = hub.open_tokenizer(pinned(tmp_path))
    texts = "Bartholomew's 1,234.56 kumquats cost $7/8 or 12% less?", "小红有 35 个苹果", "9"
    questions = [read_question(text, text, RAW) for text in texts]
    together = model([*map(words_of, questions)])
    for question, found in zip(
        questions, together.split([len(q.tokens) for q in questions]), strict=True
    ):
        pieces = tokenizer(list(words_of(question)), is_split_into_words=True, return_tensors="pt")
        states, owners = model.model(pieces["input_ids"]).last_hidden_state[0], pieces.word_ids()
        places = [[at for at, o in enumerate(owners) if o == word] for word in range(len(found))]
        assert_close(found, torch.stack([states[at].mean(0) for at in places]))
        for position in question.positions:
            spelled = tokenizer.convert_ids_to_tokens(pieces["input_ids"][0, places[position]])
            assert "".join(spelled).strip("Ġ▁") == "5"
    assert len(questions[0].positions) == 3 and not model.too_long


def test_a_long_text_is_read_whole_and_counted(tmp_path, full_precision):
    folder = tiny_models.save(tmp_path / "short", "bpe", positions=24)
    model, words = TextEncoder(pinned(folder), frozen=False).eval(), ("a",) * 50
    vectors, changed = (model([text]) for text in (words, (*words[:-1], "5")))
    assert len(vectors) == 50 and not torch.allclose(vectors[-1], changed[-1])
    result = mwpbench.run_one(QUICK | {"model.pretrained": folder}, out=tmp_path / "out")
    texts = {words_of(p.question) for p in mwpbench.load_problems("toy", "all")}
    count = sum(len(model.split(text)) > 1 for text in texts)
    assert f"too short for {count:,} of the texts" in result["provenance"]["substitutes"]["encoder"]


@pytest.mark.parametrize(
    ("backbone", "method"),
    [*zip([*config_files("backbone"), "gts"], METHODS, strict=True), ("tsn-md", "ori")],
)
@pytest.mark.parametrize("finetune", [False, True])
def test_it_trains_under_each_backbone_and_method(encoder, tmp_path, backbone, method, finetune):
    settings = {"model.pretrained": encoder, "model.finetune": finetune, "train.epochs": 1}
    trial = Trial(
        {"backbone": backbone, "method": method, "model.min_word_count": 1} | settings, tmp_path
    ).fit()
    embedder = trial.solver.model.embedding
    assert embedder.project.weight.grad.any() and len(trial.answers()) == 8
    assert (
        any("encoder" in name and p.grad is not None for name, p in embedder.named_parameters())
        == finetune
    )


@pytest.mark.parametrize("finetune", [False, True])
def test_it_resumes_exactly_and_loads(encoder, tmp_path, finetune):
    contract = _NeuralContract()
    contract.overrides = {"model.pretrained": encoder, "model.finetune": finetune}
    contract.test_a_resumed_run_equals_an_undisturbed_one(tmp_path)
    contract.test_a_loaded_solver_predicts_as_the_trained_one(tmp_path)
    contract.test_odd_questions_get_a_prediction(tmp_path)


def test_the_encoder_has_a_learning_rate_of_its_own(encoder, make_solver):
    def moved(rate):
        settings = {"model.pretrained": pinned(encoder), "model.finetune": True}
        solver = make_solver("gts", "ori", settings | {"train.finetune_learning_rate": rate})
        solver.fit(TWENTY, [])
        before, after = (
            TextEncoder(pinned(encoder), frozen=False).model,
            solver.model.embedding.encoder.model,
        )
        pairs = zip(before.parameters(), after.parameters(), strict=True)
        return max(float((a - b).detach().abs().max()) for a, b in pairs)

    assert moved(0.0) == 0 and 1e-4 < moved(1e-4) < 3e-4  # two steps of Adam


def test_one_stage_serves_every_backbone_method_seed_and_preset(encoder, tmp_path):
    axes = {"backbone": "all", "method": "all", "seed": [0, 1], "preset": ["smoke", "small"]}
    runs = [*map(Train, plan(None, axes | {"model.pretrained": encoder, "parser": "none"}))]
    tasks = task_graph(runs, tmp_path)
    (features,) = (task.id for task in tasks if "_features_" in task.id)
    needing = [task for task in tasks if features in [need.id for need in task.needs]]
    assert {task.id for task in needing} == {t.id for t in tasks if t.is_run or "teacher" in t.id}
    assert not any(
        Train(spec).needs
        for spec in plan(None, {"model.pretrained": encoder, "model.finetune": True})
    )


def test_stored_features_survive_interruptions_and_damage_is_noticed(
    encoder, tmp_path, full_precision, caplog
):
    class Stopping(Workspace):
        saved, calls = None, 0

        def checkpoint(self, state):
            self.calls += 1
            if self.calls == 3:
                self.saved = state()
                raise Stopped

        def resume(self):
            return self.saved

    context = Trial({"model.pretrained": encoder}, tmp_path, Stopping()).context
    questions = [problem.question for problem in mwpbench.load_problems("toy")]
    with pytest.raises(Stopped):
        store_features(questions, context)
    store_features(questions, context)
    expected = FrozenFeatures(pinned(encoder)).of(questions, torch.device("cpu"))

    def read():
        features = FrozenFeatures(pinned(encoder))
        features.open(tmp_path)
        np.testing.assert_allclose(features.of(questions, torch.device("cpu")), expected, atol=4e-3)
        return features._encoder is not None

    assert not read(), "it ran the encoder though the features were stored"
    np.load(tmp_path / "features.npy", "r+")[7] = 9
    assert read() and "is damaged" in caplog.text
    (tmp_path / "features.npy").write_bytes(b"")
    assert read()
    store_features(questions, context)  # from its checkpoint, which the file no longer fits
    assert not read()
    stored = (tmp_path / "features.npy").stat()
    assert stored.st_blocks * 512 >= stored.st_size, "a full disk would kill it with SIGBUS"


def test_a_run_is_pinned_ranked_apart_and_solves(encoder, tmp_path):
    folder, out = shutil.copytree(encoder, tmp_path / "my bert"), tmp_path / "out"
    settings = QUICK | {"train.epochs": 2, "model.pretrained": folder, "method": "leap-ek"}
    mwpbench.run_one(QUICK | {"train.epochs": 2}, out=out)
    result = mwpbench.run_one(settings, out=out)
    assert result["settings"]["model.pretrained"].startswith("sha256:")
    assert str(tmp_path) not in json.dumps(result)
    table = mwpbench.write_report(out, out=out / "report").leaderboard
    table = table[table.metric == "answer_accuracy"].set_index("method")
    assert "model.pretrained=my bert" in table.variant["leap-ek"]
    assert list(table["rank"]) == [1, 1] and table.baseline.isna().all()
    assert len(list(out.glob("report/figures/*-loss.png"))) == 2

    run = out / "runs" / result["run"]["id"]
    assert mwpbench.solve(run, "Ann has 3 figs and buys 4 more. How many?").text
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    (changed,) = mwpbench.plan_sweep(None, settings)
    assert changed["id"] != run.name
    with pytest.raises(MwpbenchError, match="has changed or gone"):
        mwpbench.solve(run, "Ann has 3 figs.")


def test_a_commit_is_in_the_id_and_needs_no_network():
    names = [f"some/model@{digit * 40}" for digit in "ab"]
    runs = mwpbench.plan_sweep(None, {"model.pretrained": names})
    assert [run["variant"] for run in runs] == ["model.pretrained=some/model"] * 2


@pytest.mark.parametrize("kind", ["wordpiece", "bpe"])
def test_an_encoder_for_another_script_is_refused_before_any_job(tmp_path, cli, kind):
    rows = [
        {"text": f"仓库运来{tons}吨煤，烧掉2吨，还剩几吨？", "answer": tons - 2} for tons in (5, 9)
    ]
    rows[0]["split"], rows[1]["split"] = "train", "test"
    (tmp_path / "coal.json").write_text(json.dumps(rows))
    encoder = tiny_models.save(tmp_path / "english", kind)
    words = f"dataset={tmp_path / 'coal.json'}", "method=enum", f"model.pretrained={encoder}"
    status, _, error = cli("sweep", *words, "--out", tmp_path / "out")
    assert status == 2 and "cannot read" in error and not (tmp_path / "out" / "runs").exists()


def test_what_cannot_work_is_refused_in_a_line_before_any_job(encoder, tmp_path, cli, monkeypatch):
    def refusal(*words):
        status, _, error = cli("sweep", "preset=smoke", *words, "--out", tmp_path / "out")
        assert status == 2 and not (tmp_path / "out" / "runs").exists()
        return error.splitlines()[-1]

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "'nobody/nothing' is no folder, and no model" in refusal(
        "model.pretrained=nobody/nothing"
    )
    assert "needs an encoder" in refusal("model.finetune=true")
    assert "has no config.json" in refusal(f"model.pretrained={tmp_path}")
    causal = tiny_models.save(tmp_path / "causal", causal=True)
    assert "llama model, not an encoder" in refusal(f"model.pretrained={causal}")

    pickled = shutil.copytree(encoder, tmp_path / "pickled")
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    assert "no weights in the safetensors format" in refusal(f"model.pretrained={pickled}")

    remote = shutil.copytree(encoder, tmp_path / "remote")
    (remote / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (remote / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C"}}'
    )
    assert (
        "custom code" in refusal(f"model.pretrained={remote}") and not (tmp_path / "ran").exists()
    )

    assert (
        "model.pretrained: tiny-bert is ready"
        in cli("data", "fetch", "toy", f"model.pretrained={encoder}")[1]
    )
    monkeypatch.setattr("mwpbench.errors.find_spec", lambda name: None)
    assert 'pip install ".[transformers]"' in refusal(f"model.pretrained={encoder}")


def test_frozen_features_are_short_vectors_that_start_as_ordinary_word_vectors(encoder, tmp_path):
    """Long ones made the first layer's steps so large that Math23K could not be fitted."""
    trial = Trial({"model.pretrained": encoder}, tmp_path)
    trial.solver.build(trial.examples)
    embedder = trial.solver.model.embedding
    vectors = embedder.vectors([example.question for example in trial.examples])
    assert vectors.square().sum(1).mean().sqrt().item() == pytest.approx(2, rel=0.01)
    assert 0.3 < embedder.project(vectors).std() < 1


@pytest.mark.parametrize("kind", ["wordpiece", "bpe"])
def test_a_frozen_encoder_without_its_top_layers_equals_the_whole_one(kind, tmp_path, monkeypatch):
    folder = pinned(tiny_models.save(tmp_path, kind, layers=12))
    cut = TextEncoder(folder, frozen=True).eval()
    monkeypatch.setattr("mwpbaselines.inputs.text_encoder._PLAIN_STACKS", ())
    whole = TextEncoder(folder, frozen=True).eval()
    texts = [("Ann", "has", "5", "figs"), ("How", "many", "?")]
    assert (len(cut.model.encoder.layer), len(whole.model.encoder.layer)) == (10, 12)
    assert torch.equal(cut(texts), whole(texts))
