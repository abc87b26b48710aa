"""A local model writes what `generate` writes, whatever its kind and whatever its batch shares."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny_models
import torch
import transformers as hf

from mwpbaselines.llm import decoding, local, sharing
from mwpbaselines.llm.replies import Request
from mwpbaselines.testing import pretend_gpu
from mwpbench import MwpbenchError
from mwpbench.testing import Trial

ATTENTION = {"intermediate_size": 16, "num_attention_heads": 2}
LONG_ROPE = {
    "rope_parameters": {
        "rope_type": "longrope",
        "short_factor": [1.0] * 4,
        "long_factor": [4.0] * 4,
    }
}
KINDS = {
    "llama": ATTENTION,
    "gpt2": {"n_head": 2, "n_positions": 2048},
    "gemma3_text": ATTENTION | {"num_key_value_heads": 1, "head_dim": 8, "sliding_window": 40},
    "mistral": ATTENTION | {"num_key_value_heads": 1, "sliding_window": 40},
    "qwen3": ATTENTION | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8},
    "gemma2": ATTENTION | {"num_key_value_heads": 1, "head_dim": 8, "sliding_window": 40},
    "gpt_neox": ATTENTION,
    # Its layers are not told of their window, which is longer than the shots but not the prompts.
    "phimoe": ATTENTION | {"num_key_value_heads": 1, "num_local_experts": 2, "sliding_window": 200},
    # Its positions turn at another rate once a text is longer than that.
    "phi3": ATTENTION | {"pad_token_id": 0, "original_max_position_embeddings": 200} | LONG_ROPE,
    "mamba": {},
    "rwkv": {},
}


@pytest.fixture(scope="module")
def tokenizer():
    made = tiny_models.tokenizer("bpe")
    made.chat_template = tiny_models.CHAT
    return made


@pytest.fixture
def trial(tmp_path, monkeypatch, tokenizer):
    monkeypatch.setattr(local, "cpu_has_bf16", lambda: False)

    def make(kind="llama", template_end="", device="cpu", **changes):
        sizes = {"vocab_size": len(tokenizer), "hidden_size": 16, "num_hidden_layers": 2}
        sizes |= {"initializer_range": 1.0, "bos_token_id": 0, "eos_token_id": 2}
        config = hf.AutoConfig.for_model(kind, **sizes, **KINDS[kind], tie_word_embeddings=False)
        torch.manual_seed(0)
        hf.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / kind)
        tokenizer.chat_template = tiny_models.CHAT + template_end
        tokenizer.save_pretrained(tmp_path / kind)
        given = {"model": tmp_path / kind, "max_tokens": 6, "prompt": "direct"} | changes
        settings = {f"method.{key}": value for key, value in given.items()}
        return Trial({"method": "llm", "device": device, **settings}, tmp_path).fit()

    return make


@pytest.mark.parametrize("kind", KINDS)
def test_replies_equal_those_of_generate(trial, kind):
    made = trial(kind, shots=1, batch_size=3)
    questions = made.questions[:4]
    replies = [outcome.response for outcome in made.answers(questions)]
    source = made.solver._source
    assert decoding.can_batch(source._model) == (kind not in ("mamba", "rwkv"))
    for question, reply in zip(questions, replies, strict=True):
        prompt = torch.tensor([source._encoded(made.solver._requests(question)[0])])
        ids = source._model.generate(prompt, max_new_tokens=6, eos_token_id=2)[0, prompt.shape[1] :]
        assert reply == source._tokenizer.decode(ids[ids != 2])


def test_shots_are_not_shared_where_that_would_change_the_logits(trial, monkeypatch):
    replies = trial(shots=2, batch_size=3).answers()
    attend = sharing._attend
    monkeypatch.setattr(sharing, "_attend", lambda *given: 2 * attend(*given))
    again = trial(shots=2, batch_size=3)
    shutil.rmtree(again.context.folder / "replies")
    assert again.answers() == replies and again.context.provenance["prompt_tokens"]


@pytest.mark.parametrize("kind", ["llama", "gpt2", "gemma3_text", "mistral", "qwen3", "gpt_neox"])
def test_the_shots_are_computed_once(trial, kind):
    made = trial(kind, shots=4, max_tokens=1, batch_size=2)
    source = made.solver._source
    computed = []
    embedding = source._model.get_input_embeddings()
    embedding.register_forward_hook(lambda module, given, _: computed.append(given[0].numel()))
    made.answers()
    assert sum(computed) < made.context.provenance["prompt_tokens"] / 2.5


def test_reasoning_that_the_template_opens_is_unreadable_if_it_never_ends(trial):
    outcomes = trial(template_end="<think>\n\n").answers()
    assert all(o.response.startswith("<think>") and o.answer is None for o in outcomes)


def test_a_reply_ends_at_a_stop_string(trial):
    made = trial()
    whole = made.answers(made.questions[:1])[0].response
    stop = next(c for c in whole[2:] if c.isascii() and c not in whole[:2])
    (stopped,) = trial(request={"stop": stop}).answers(made.questions[:1])
    assert stopped.response == whole.partition(stop)[0] and not stopped.cut_short


def test_a_prompt_that_is_too_long_is_a_counted_non_answer(trial):
    made = trial("gpt2")
    long = replace(made.questions[0], id="long", text="7 " * 3000)
    assert made.answers([*made.questions[:2], long])[2].answer is None
    assert made.context.provenance["refused_ids"] == "long"


@pytest.mark.parametrize(
    ("fields", "drawn"), [({}, {0, 1, 2}), ({"top_k": 1}, {1}), ({"top_p": 0.7}, {1, 2})]
)
def test_sampling_keeps_to_the_likeliest_tokens(fields, drawn):
    logits = torch.tensor([0.2, 0.5, 0.3]).log()
    rng = np.random.default_rng(0)
    assert {local._draw(logits, Request([], 1.0, 0, 0, fields), rng) for _ in range(60)} == drawn


@pytest.mark.parametrize(
    ("capability", "kind", "dtype"),
    [
        ((7, 0), "llama", torch.float16),
        ((7, 0), "gemma3_text", torch.float32),
        ((8, 0), "gemma3_text", torch.bfloat16),
    ],
)
def test_a_model_that_float16_breaks_does_not_get_it(monkeypatch, capability, kind, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert local.precision(torch.device("cuda"), kind) == dtype


@pytest.mark.parametrize("broken", [torch.inf, torch.nan])
def test_scores_that_overflow_stop_the_run(trial, broken):
    made = trial()
    made.solver._source._model.lm_head.register_forward_hook(
        lambda module, given, scores: scores.index_fill(-1, torch.tensor([5]), broken)
    )
    with pytest.raises(MwpbenchError, match="not finite"):
        made.answers()


def test_shared_shots_and_sampling_keep_to_the_gpu(trial):
    with pretend_gpu():
        made = trial(shots=1, samples=2, request={"top_p": 0.9, "top_k": 5}, device="cuda")
        outcomes = made.answers(made.questions[:3])
        assert made.solver._source._model.device.type == "cuda"
    assert [len(outcome.samples) for outcome in outcomes] == [2, 2, 2]
