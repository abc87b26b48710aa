"""Reading the logs of lm-evaluation-harness, Inspect and lighteval as tables of responses.

Their ids are positions, so a row has its prompt instead. A problem's repeats become seeds.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from mwpbench.errors import MwpbenchError, describe, excerpt
from mwpbench.scoring.matching import PROMPT
from mwpbench.tabular.json_text import json_items, json_row
from mwpbench.tabular.rows import Row, by_canonical_name
from mwpbench.tabular.user_file import check_file, check_unpacked

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

# A record's prompt, and its responses by the number of their repeat.
_Replies: TypeAlias = tuple[str, dict[int, Any]]


def inspect_archive(path: Path) -> list[Row]:
    """Read the samples of an `.eval` file of Inspect's. Any other file has none."""
    check_file(path)
    if not zipfile.is_zipfile(path):
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {
                e.filename: e for e in archive.infolist() if e.filename.startswith("samples/")
            }
            check_unpacked(path, sum(entry.file_size for entry in entries.values()))
            texts = [archive.read(entry).decode() for entry in entries.values()]
    except MwpbenchError:
        raise
    except Exception as error:  # each decompressor has its own
        raise MwpbenchError(f"{path}: a damaged archive ({describe(error)})") from None
    items = (item for text in texts for item in json_items(path, text))
    return [json_row(path, number, item) for number, item in enumerate(items, start=1)]


def logged_replies(rows: Sequence[Row]) -> list[Row]:
    """Turn a log's records into a row for each response. Rows that are no such log give none."""
    first = rows[0]
    if first.has("eval") and first.has("plan"):  # Inspect's JSON, around its samples
        samples = first.get("samples")
        if not (samples and isinstance(samples, list)):
            raise MwpbenchError(f"{first.path}: this log of Inspect's has no samples")
        rows = [json_row(first.path, number, item) for number, item in enumerate(samples, start=1)]
    for tool, (columns, read) in _TOOLS.items():
        if all(map(rows[0].has, columns)):
            if rows[0].has("filter"):  # lm-evaluation-harness repeats every line for each filter
                firsts: dict[str, Row] = {}
                for row in rows:
                    firsts.setdefault(repr([*map(row.get, ("doc_id", *columns))]), row)
                rows = list(firsts.values())
            return [found for row in rows for found in _rows(row, read, tool)]
    return []


def _rows(row: Row, read: Callable[[Any], _Replies], tool: str) -> Iterator[Row]:
    try:
        prompt, replies = read(row)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise row.error(f"it is not as {tool} writes it") from None
    if not replies or not all(isinstance(reply, str) for reply in replies.values()):
        raise row.error("it has no generated text, which likelihood tasks lack")
    for repeat, reply in replies.items():
        fields = {PROMPT: prompt, "response": reply, "seed": repeat}
        yield Row(row.path, row.place, by_canonical_name(fields))


def _lm_eval(row: Any) -> _Replies:
    texts = (value for value in row.get("doc").values() if isinstance(value, str))
    replies = [reply for request in row.get("resps") for reply in request]
    return " ".join(texts), dict(enumerate(replies))


def _lighteval(row: Any) -> _Replies:
    return row.get("doc")["query"], dict(enumerate(row.get("model_response")["text"]))


def _inspect(row: Any) -> _Replies:
    if error := row.get("error"):
        cause = excerpt(error["message"], 120)
        raise row.error(f"its request failed ({cause}), which is no wrong answer: retry it first")

    def text(content: Any) -> str:
        if isinstance(content, list):  # of parts, among which reasoning is not the answer
            return "\n".join(text(part["text"]) for part in content if part["type"] == "text")
        return (row.get("attachments") or {}).get(content.removeprefix("attachment://"), content)

    given, output = row.get("input"), row.get("output")
    prompt = given if isinstance(given, str) else " ".join(text(m["content"]) for m in given)
    reply = output.get("completion") or output["choices"][0]["message"]["content"]
    return text(prompt), {row.get("epoch") - 1: text(reply)}


_TOOLS = {
    "lm-evaluation-harness": (("doc", "resps"), _lm_eval),
    "lighteval": (("doc", "model_response"), _lighteval),
    "Inspect": (("input", "epoch", "output", "target"), _inspect),
}
