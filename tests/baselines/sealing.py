"""Writing the baselines' seal. `scripts/seal` runs this once the first losses have been checked."""

import json
from pathlib import Path

import msgspec

import mwpbaselines
from mwpbench.config.components import common_components, load_component
from mwpbench.config.discovery import config_files
from mwpbench.config.seal import SEAL_FILE, new_seal

PACKAGE = Path(mwpbaselines.__file__).parent


def fresh_seal():
    components = [own for own in common_components() if own.group == "common"]
    for group in "backbone", "method":
        ours = (name for name, path in config_files(group).items() if PACKAGE in path.parents)
        components += (load_component(group, name) for name in ours)
    return new_seal(PACKAGE, components)


def as_text(seal):
    """JSON with a line for each entry, so that a change is easy to review."""
    parts = []
    for part, entries in msgspec.to_builtins(seal).items():
        lines = (f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
        parts.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(parts) + "\n}\n"


if __name__ == "__main__":
    (PACKAGE / SEAL_FILE).write_text(as_text(fresh_seal()), encoding="utf-8")
