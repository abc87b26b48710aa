"""Pretrained models: a language model's shots, and a frozen encoder's features."""

import tempfile
from pathlib import Path

import pytest

import mwpbench
from mwpbench.testing import Trial

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "google-bert/bert-base-chinese"

# Each version runs this, and prints the seconds that it takes to encode 500 of Math23K's texts.
TIME_FEATURES = """
import sys, time
import mwpbench, torch
from mwpbaselines.hub import pin
from mwpbaselines.inputs import features, text_encoder
from mwpbaselines.runtime import keep_freed_memory

if sys.argv[2] == "float32":
    text_encoder.cpu_has_bf16 = lambda: False
keep_freed_memory()
pinned = pin("model.pretrained", sys.argv[1], encoder=True)
pinned.fetch()
questions = [problem.question for problem in mwpbench.load_problems("math23k", "valid")[:500]]
frozen = features.FrozenFeatures(pinned.value)
frozen.of(questions[:1], torch.device("cpu"))  # which loads the encoder
started = time.perf_counter()
frozen.of(questions, torch.device("cpu"))
print(time.perf_counter() - started)
"""


def test_eight_shots_beside_none(race, tmp_path):
    """Replies are cut at 32 tokens. With longer ones, reading the shots counts for less."""
    questions = [problem.question for problem in mwpbench.load_problems("gsm8k", "test")[:32]]
    settings = {"dataset": "gsm8k", "method": "llm", "method.model": LANGUAGE_MODEL}
    mwpbench.run_sweep(None, settings | {"dataset.limit": 1}, out=tmp_path, quiet=True)  # downloads

    def answer(shots):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))  # which has no stored replies
        trial = Trial(settings | {"method.shots": shots, "method.max_tokens": 32}, folder).fit()
        return len(trial.answers(questions))

    result = race(lambda: answer(8), lambda: answer(0), rounds=2, warm=False)
    race.note("seconds", len(questions) / result.rate)
    race.note("times as long as with no shot", 1 / result.ratio, most=2)


@pytest.mark.parametrize("precision", ["the machine's", "float32"])
def test_frozen_features(race, both, precision):
    ours, theirs = (float(own.python("-c", TIME_FEATURES, ENCODER, precision)) for own in both)
    race.note("texts/s", 500 / ours)
    race.note("times the release's speed", theirs / ours, least=2)
