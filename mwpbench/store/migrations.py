"""Reading the records of earlier formats. No other module knows that there were any.

Format 1 kept some facts as display text, some in other files of the run's folder, and some only in
the configs. Those last come from the installed configs, and are left out without them.
"""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from mwpbench.settings import as_overrides, as_typed
from mwpbench.store.documents import damaged, read_document, read_json
from mwpbench.store.records import Failure
from mwpbench.store.searches import Search
from mwpbench.store.summaries import packed_outcomes, training_summary

if TYPE_CHECKING:
    from mwpbench.store.folders import RunFolder

Json: TypeAlias = dict[str, Any]

_PAIRS_KEPT = 10


def config(old: Json) -> Json:
    """`config.yaml`."""
    return old | {"run": _run(old["run"], old.get("settings", {}))}


def result(folder: "RunFolder", old: Json) -> Json:
    """`result.json`, which gains what was in the files beside it."""
    new = config(old) | training_summary(folder.read_history())
    new["outcomes"] = packed_outcomes(folder.read_predictions(), old["metrics"])
    if folder.search.exists():
        new["search"] = read_document(folder.search, Search).as_dict() | {"corrections": []}
    if (graph := folder.path / "knowledge.json").exists():
        try:
            new["analyses"] = _analyses(read_json(graph))
        except (AttributeError, KeyError, TypeError):
            raise damaged(graph, "it is not the summary of a graph") from None
    return new


def compact(old: Json) -> Json:
    """A file under `records/`, which becomes a `result.json`, or a config if it is not done."""
    new = config({"run": old["run"], **(old.get("result") or {})}) | {"failure": old.get("fault")}
    new |= {key: old[key] for key in ("outcomes", "losses", "search") if key in old}
    if "knowledge" in old:
        new["analyses"] = _analyses(old["knowledge"])
    return new


def failure(cause: str) -> Failure:
    """The kind of a failure that has only its `failure.txt`."""
    return "diverged" if re.search(r"loss is -?(?:nan|inf)|diverged", cause) else "failed"


def _run(old: Json, settings: Json) -> Json:
    from mwpbench.store.presentation import facts_of_settings, installed_cell, presentation_of

    is_external = old["preset"] == "external"
    names = (old[axis] for axis in ("dataset", "preset", "backbone", "method"))
    cell = None if is_external else installed_cell(*names)
    changes = _changes(old["variant"], settings)
    new = old | {
        "kind": "external" if is_external else "trained",
        "ranked_apart": _changes(old.get("ranked_apart") or "", settings),
        "presentation": presentation_of(cell, old["supervision"]).as_dict()
        | old.get("presentation", {}),
    }
    if cell:
        new["superseded"] = [
            own.group
            for own in (cell.backbone, cell.method)
            # The first records state no version, and are of the earliest one that is known.
            if old.get("versions", {}).get(own.group, min([own.version, *own.loads_versions]))
            < own.version
        ]
    if cell and settings:
        new |= facts_of_settings(cell, settings, changes)
    if contents := re.search(r"\(contents ([0-9a-f]{8})\)", old["protocol"]):
        new["contents"] = contents[1]
    if evaluation := old.get("evaluation"):
        new["kind"] = "evaluation"
        if evaluation["is_transfer"] and re.search(r"_valid_\w{12}$", evaluation["run"]):
            changes["validate"] = True
    return new | {"changes": changes, "variant": as_overrides(changes)}


def _changes(variant: str, settings: Json) -> Json:
    """Read `key=value key=value` back. A file or a model is there by its title."""
    changes = {}
    for entry in filter(None, re.split(r" (?=[\w.]+=)", variant)):
        key, _, text = entry.partition("=")
        changes[key] = text
        if key not in settings:
            with suppress(RecursionError, ValueError):
                changes[key] = json.loads(text)
        elif as_typed(settings[key]) == text:
            changes[key] = settings[key]
    return changes


def _analyses(graph: Json) -> Json:
    """The summary of a learned graph, which was a field of its own, as its method now stores it."""
    summary = {key: value for key, value in graph.items() if key != "format"}
    summary |= {key: graph[key][:_PAIRS_KEPT] for key in ("word_pairs", "operator_pairs")}
    if precisions := list(graph.get("ordered_precision_at_50", {}).values()):
        summary |= {
            "precision": precisions[0],
            "rival-precision": max(precisions[1:], default=None),
        }
    return {"knowledge": summary}
