"""`parser=auto` can come to spaCy on one machine and to the fallback on another."""

import json
import shutil
from pathlib import Path

import pytest

from mwpbench.results.collect import collect
from mwpbench.results.contrasts import Contrasts

RECORDS = Path(__file__).parents[2] / "leaderboards" / "records"


def effects_with_unparsed(folder, unparsed):
    """The methods' effects on MAWPS and their backbones, had these cells run without spaCy."""
    shutil.copytree(RECORDS / "problems", folder / "records" / "problems")
    for cell in "gts_ori", "gts_leap", "hms_ori", "hms_leap", "hms_leap-ek":
        for file in RECORDS.glob(f"mawps_small_{cell}_f*.json"):
            record = json.loads(file.read_text("utf-8"))
            if cell in unparsed:
                del record["provenance"]["parser"]
                record["provenance"]["substitutes"]["parser"] = "none"
            (folder / "records" / file.name).write_text(json.dumps(record), "utf-8")
    return {
        (contrast.title, effect.conditions): [first.info.backbone for first, _ in effect.pairs]
        for contrast in Contrasts.of(collect([folder])).methods
        for effect in contrast.effects
    }


@pytest.mark.parametrize(
    ("unparsed", "expected"),
    [
        (
            ["hms_leap"],
            {
                ("LeAp − ORI", "preset small"): ["gts"],
                ("LeAp (parser=none) − ORI", "preset small"): ["hms"],
                ("LeAp-EK − ORI", "preset small"): ["hms"],
            },
        ),
        (
            ["hms_ori", "hms_leap"],
            {
                ("LeAp − ORI", "preset small"): ["gts"],
                ("LeAp − ORI", "preset small, parser=none"): ["hms"],
            },
        ),
        (
            ["hms_ori", "hms_leap", "hms_leap-ek"],
            {
                ("LeAp − ORI", "preset small"): ["gts", "hms"],
                ("LeAp-EK − ORI", "preset small"): ["hms"],
            },
        ),
    ],
)
def test_a_change_of_parser_is_never_counted_as_a_methods_effect(tmp_path, unparsed, expected):
    assert effects_with_unparsed(tmp_path, unparsed) == expected
