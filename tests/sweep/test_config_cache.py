"""Installed configs come from the cache, and are always what Hydra would make of their files."""

import subprocess
import sys

import pytest

from mwpbench.config import composing, discovery
from mwpbench.config.components import Component, _load


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """An installed package's folder of configs, and a function that reads its `child` afresh."""
    folder = tmp_path / "conf"
    (folder / "preset").mkdir(parents=True)
    (folder / "preset/child.yaml").write_text("defaults: [parent, _self_]\n")
    (folder / "preset/parent.yaml").write_text("title: First\n")
    monkeypatch.setattr(discovery, "installed_folders", lambda group: (folder,))
    monkeypatch.setenv("MWPBENCH_CACHE", str(tmp_path / "cache"))
    path = folder / "preset/child.yaml"

    def content():
        return composing.composed(path, "preset", discovery.config_folders()) | {"name": "child"}

    return folder, lambda: composing.read_config(Component, path, content)


@pytest.mark.parametrize("group", ["preset", "backbone", "method"])
def test_a_kept_config_equals_the_composed_one(group):
    for name, path in discovery.config_files(group).items():
        _load.__wrapped__(path, group, discovery.config_folders(), ())  # fills the cache
        kept = composing.read_config(Component, path, pytest.fail)
        content = composing.composed(path, group, discovery.config_folders())
        names = {"name": name, "group": group}
        plain = composing._typed(Component, {"title": name} | content | names, path)
        assert repr(kept) == repr(plain)  # which tells 1 from 1.0, and has the keys' order


@pytest.mark.parametrize("is_linked", [False, True])
def test_an_edit_to_a_config_that_it_extends_is_seen(installed, tmp_path, is_linked):
    folder, read = installed
    if is_linked:
        (folder / "preset").symlink_to((folder / "preset").rename(tmp_path / "elsewhere"))
    assert read().title == "First"
    (folder / "preset/parent.yaml").write_text("title: Other\n")
    assert read().title == "Other"


def test_a_config_that_reads_the_environment_is_never_kept(installed, monkeypatch):
    folder, read = installed
    (folder / "preset/parent.yaml").write_text("title: ${oc.env:TITLE}\n")
    for title in "One", "Two":
        monkeypatch.setenv("TITLE", title)
        assert read().title == title


@pytest.mark.parametrize("damage", [lambda b: b[:20], lambda b: b.replace(b"First", b"Worst")])
def test_a_damaged_entry_is_made_again(installed, tmp_path, damage):
    _, read = installed
    read()
    (entry,) = (tmp_path / "cache/configs").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert read().title == "First"


def test_a_cache_that_cannot_be_written_is_no_error(installed, tmp_path):
    _, read = installed
    (tmp_path / "cache").write_text("a file, in the folder's place")
    assert read().title == "First"


def test_planning_a_second_time_needs_no_hydra():
    plan = "import mwpbench, sys; mwpbench.plan_sweep(); print('hydra' in sys.modules)"
    outputs = [subprocess.check_output([sys.executable, "-c", plan], text=True) for _ in range(2)]
    assert outputs[1].strip() == "False"
