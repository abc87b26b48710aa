"""Reading the logs of lm-evaluation-harness, Inspect and lighteval as tables of responses.

Their ids are positions, so a row has its prompt instead. A problem's repeats become seeds.
"""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError, describe, excerpt
from mwpbench.scoring.matching import LOGGED_GOLD, PROMPT, letters
from mwpbench.tabular.json_text import json_items, json_row
from mwpbench.tabular.rows import Row, canonical
from mwpbench.tabular.user_file import check_file, check_unpacked

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

# Under these stop reasons, what Inspect stores as the reply is the provider's error message.
_FAILED_STOPS = ("model_length", "content_filter")
# A document's fields that hold its question, in the order in which they are read.
_QUESTION_FIELDS = ("body", "question", "problem", "text", "input")
_SHORTEST_QUESTION = 12  # letters; a shorter field may be in a prompt by chance


@dataclass
class Log:
    """A row for each response of a log, and the reasons why it is not whole."""

    rows: list[Row] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # each starts with its file and place


@dataclass(frozen=True)
class _Sample:
    """What one record of a log says."""

    prompt: str
    gold: object  # the answer that the tool expected
    replies: dict[int, Any]  # by the number of their repeat
    failure: str | None = None  # why its request gave no answer


def inspect_archive(path: Path) -> Log | None:
    """Read an `.eval` file of Inspect's; None for any other file."""
    check_file(path)
    if not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {
                entry.filename: entry
                for entry in archive.infolist()
                if entry.filename.startswith(("samples/", "header.json"))
            }
            check_unpacked(path, sum(entry.file_size for entry in entries.values()))
            texts = {name: archive.read(entry).decode() for name, entry in entries.items()}
    except MwpbenchError:
        raise
    except Exception as error:  # each decompressor has its own
        raise MwpbenchError(f"{path}: a damaged archive ({describe(error)})") from None
    if not texts:
        return None
    header = texts.pop("header.json", '{"status": "started"}')  # it is written last
    status = json_row(path, 0, next(json_items(path, header), None)).get("status")
    samples = [item for text in texts.values() for item in json_items(path, text)]
    return _inspect_log(path, status, samples)


def read_log(rows: Sequence[Row]) -> Log | None:
    """Read a file's rows as the records of a log; None if they are none."""
    first = rows[0]
    if first.has("eval") and first.has("plan"):  # Inspect's JSON, around its samples
        return _inspect_log(first.path, first.get("status"), first.get("samples"))
    if first.has("doc") and first.has("resps"):
        return _log(_once_each(rows), _lm_eval, "lm-evaluation-harness")
    if first.has("doc") and first.has("model_response"):
        return _log(rows, _lighteval, "lighteval")
    if all(map(first.has, ("input", "epoch", "output", "target"))):
        return _log(rows, _inspect, "Inspect")
    return None


def _log(records: Sequence[Row], read: Callable[[Any], _Sample], tool: str) -> Log:
    log = Log()
    for record in records:
        try:
            sample = read(record)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise record.error(f"it is not as {tool} writes it") from None
        if sample.failure:
            cause = f"its request failed ({sample.failure}), which is no wrong answer"
            log.faults.append(str(record.error(cause)))
            continue
        replies = sample.replies
        if not replies or not all(isinstance(reply, str) for reply in replies.values()):
            raise record.error("it has no generated text, which likelihood tasks lack")
        for repeat, reply in replies.items():
            fields = {PROMPT: sample.prompt, LOGGED_GOLD: sample.gold}
            fields |= {"response": reply, "seed": repeat}
            log.rows.append(Row.of(record.path, record.place, fields))
    return log


def _once_each(records: Sequence[Row]) -> list[Row]:
    """Drop the copies of each record, which lm-evaluation-harness writes for every filter."""
    firsts: dict[str, Row] = {}
    for record in records:
        firsts.setdefault(repr([*map(record.get, ("doc_id", "doc", "resps"))]), record)
    return list(firsts.values())


def _lm_eval(record: Any) -> _Sample:
    replies = [reply for request in record.get("resps") for reply in request]
    question = _question_asked(record.get("doc"), record.get("arguments"))
    return _Sample(question, record.get("target"), dict(enumerate(replies)))


def _question_asked(document: dict[str, Any], requests: object) -> str:
    """Find a document's question: its fields that the prompt has, or else those so named.

    A document may also hold the problem that it was derived from, which the model never saw.
    """
    fields = {canonical(name): text for name, text in document.items() if isinstance(text, str)}
    prompt = letters(" ".join(_strings_in(requests)))
    long_enough = [text for text in fields.values() if len(letters(text)) >= _SHORTEST_QUESTION]
    asked = [text for text in long_enough if letters(text) in prompt]
    if asked:
        # One that is a part of another was not asked by itself.
        asked = [text for text in asked if not any(text != t and text in t for t in asked)]
        return " ".join(sorted(asked, key=lambda text: prompt.rfind(letters(text))))
    if len(fields) == 1:
        return next(iter(fields.values()))
    return " ".join(fields[name] for name in _QUESTION_FIELDS if name in fields)


def _strings_in(value: object) -> Iterator[str]:
    """Yield the strings of nested JSON. A chat's messages are logged as JSON within a string."""
    if isinstance(value, str):
        yield value
        with suppress(RecursionError, ValueError):
            yield from _strings_in(json.loads(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _lighteval(record: Any) -> _Sample:
    document = record.get("doc")
    choices = document.get("choices") or []
    gold = choices[0] if len(choices) == 1 else None
    return _Sample(document["query"], gold, dict(enumerate(record.get("model_response")["text"])))


def _inspect_log(path: Path, status: object, samples: object) -> Log:
    if not (samples and isinstance(samples, list)):
        raise MwpbenchError(f"{path}: this log of Inspect's has no samples")
    records = [json_row(path, number, item) for number, item in enumerate(samples, start=1)]
    log = _log(records, _inspect, "Inspect")
    if status != "success":
        log.faults.append(f"{path}: its evaluation did not finish (status {excerpt(status)})")
    return log


def _inspect(record: Any) -> _Sample:
    def text(content: Any) -> str:
        if isinstance(content, list):  # of parts, among which reasoning is not the answer
            return "\n".join(text(part["text"]) for part in content if part["type"] == "text")
        attachments = record.get("attachments") or {}
        return attachments.get(content.removeprefix("attachment://"), content)

    if failure := _inspect_failure(record):
        return _Sample("", None, {}, failure)
    given = record.get("input")
    prompt = given if isinstance(given, str) else " ".join(text(m["content"]) for m in given)
    output = record.get("output")
    reply = output.get("completion") or output["choices"][0]["message"]["content"]
    return _Sample(text(prompt), record.get("target"), {record.get("epoch") - 1: text(reply)})


def _inspect_failure(record: Any) -> str | None:
    """Why a sample of Inspect's has no answer from the model; None if it has one."""
    if error := record.get("error"):
        return excerpt(error["message"], 120)
    if limit := record.get("limit"):
        return f"it was stopped by the limit {excerpt(limit['type'])}"
    output = record.get("output")
    if error := output.get("error"):
        return excerpt(error, 120)
    if not output["choices"]:
        return "the model gave no output"
    choice = output["choices"][0]
    stop = choice.get("stop_reason")
    if stop in _FAILED_STOPS or (stop == "unknown" and not choice["message"]["content"]):
        return f"stop_reason {stop}"
    return None
