"""Settings are declared once, and every value is checked against that, wherever it is given."""

import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwpbench import MwpbenchError, Settings, list_settings, plan_sweep, setting
from mwpbench.config.overrides import parse_overrides
from mwpbench.tasks.plan import plan


class Noise(Settings, prefix="method"):
    rate: float = setting(0.1, "The share that is changed.", min=0, max=1)
    kind: Literal["swap", "drop"] = setting("swap", "How.", neutral="swap")
    name: str | None = setting(None, "Any text.")


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("MWPBENCH_PLUGINS", str(tmp_path))

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    write("method/noisy.yaml", f"defaults: [ori, _self_]\ndeclares: [{__name__}:Noise]")
    return write


def settings_of(*words):
    (spec,) = plan(None, parse_overrides(["method=noisy", *words]))
    return spec.settings


def test_a_class_gives_defaults_checks_typed_access_and_the_listing(config, cli):
    assert Noise.of(settings_of("method.rate=1")) == Noise(rate=1.0)
    for word, message in {"method.rate=2": "at most 1", "method.kind=swop": "swap"}.items():
        with pytest.raises(MwpbenchError, match=message):
            settings_of(word)
    listed = json.loads(cli("list", "method=noisy", "--json")[1])
    assert listed == list_settings({"method": "noisy"})
    rate = {"name": "method.rate", "default": 0.1, "values": "0 to 1"}
    assert rate | {"about": "The share that is changed."} in listed
    assert "method.kind=swap  (swap, drop)" in cli("list", "method=noisy")[1]


@pytest.mark.parametrize("text", ["2024", "1.10", "007", "true", "7b", "é (1).txt"])
def test_text_from_the_command_line_stays_as_it_was_typed(config, text):
    assert settings_of(f"method.name={text}")["method.name"] == text


def test_a_stage_cannot_read_a_setting_that_it_was_not_given():
    with pytest.raises(AttributeError, match="rate"):
        _ = Noise.of({"method.kind": "drop"}).rate


def test_a_preset_that_extends_no_other_is_checked_too(config):
    config("preset/bare.yaml", "settings: {train: {epochs: 3}}")
    assert settings_of("preset=bare")["model.hidden"] == 512
    with pytest.raises(MwpbenchError, match=r"unknown train.optimizer 'sgd'"):
        settings_of("preset=bare", "train.optimizer=sgd")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings: {train: {optimizer: sgd}}", "bare.*unknown train.optimizer 'sgd'"),
        ("settings: {train: {epoch: 3}}", "bare.*unknown setting 'train.epoch'.*train.epochs"),
        ("cases: [{model.hidden: wide}]", "model.hidden should be a whole number"),
        ("limits: {model.hidden: {least: 1}}", "unknown limit 'least'"),
    ],
)
def test_a_mistake_in_a_config_is_refused(config, text, message):
    config("preset/bare.yaml", text)
    with pytest.raises(MwpbenchError, match=message):
        plan_sweep(None, {"preset": "bare"})


@given(st.one_of(st.floats(), st.integers(-2, 2), st.text(max_size=4), st.booleans(), st.none()))
def test_a_value_is_refused_or_is_of_its_type_and_in_its_range(value):
    try:
        checked = Noise.declared()["method.rate"].checked("method.rate", value)
    except MwpbenchError:
        assert not (type(value) in (int, float) and 0 <= value <= 1)
    else:
        assert type(checked) is float and 0 <= checked <= 1 and checked == float(value)
