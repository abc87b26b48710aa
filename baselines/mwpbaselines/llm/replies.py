"""Requests and replies, and the store that keeps each reply from being asked for twice."""

import fcntl
import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from mwpbaselines.llm.prompts import Messages


@dataclass(frozen=True)
class Request:
    messages: Messages
    temperature: float
    sample: int  # which of a problem's samples it is
    seed: int | None  # the run's; None for a greedy request, which all seeds share

    @cached_property
    def key(self) -> str:
        return hashed([self.messages, self.temperature, self.sample, self.seed])

    @property
    def sampling_seed(self) -> int:
        return int(self.key[:7], 16)


@dataclass(frozen=True)
class Reply:
    key: str  # its request's
    text: str
    cut_short: bool  # whether it stopped at the limit of tokens
    prompt_tokens: int | None  # None if the server did not say
    completion_tokens: int | None
    reasoning: str | None = None  # where the server gives it apart from the text
    refused: Sequence[str] = ()  # the request's parameters that the server would not take


class ReplyStore:
    """A folder of one model's replies, as JSON Lines. Each list of problems has a file there."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self.replies: dict[str, Reply] = {}

    @contextmanager
    def opened(self, name: str) -> Iterator[None]:
        """Read all the replies, and let `add` append to the file `name`.

        A run that asks the same problems waits here, and then finds this one's replies.
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / f"{name}.jsonl").open("ab", buffering=0) as self._file:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(self._file, fcntl.LOCK_EX)
            for path in sorted(self._folder.glob("*.jsonl")):
                for line in path.read_bytes().splitlines():
                    with suppress(TypeError, ValueError):  # a line that a kill has cut
                        reply = Reply(**json.loads(line))
                        self.replies.setdefault(reply.key, reply)
            self._start = b"\n" if self._file.tell() else b""  # which ends such a line
            yield

    def add(self, reply: Reply) -> None:
        """Store a reply at once. Any thread may call it."""
        with self._lock:
            self._file.write(self._start + json.dumps(asdict(reply)).encode() + b"\n")
            self.replies[reply.key], self._start = reply, b""


def hashed(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:24]
