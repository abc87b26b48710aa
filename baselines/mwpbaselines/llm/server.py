"""Getting replies from an OpenAI-compatible server."""

import os
import re
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import Any

import openai

from mwpbaselines.llm.replies import Reply, Request
from mwpbaselines.settings.llm import LlmSettings
from mwpbench import MwpbenchError

# What a request can do without if the server refuses it. `max_tokens` comes first, as some servers
# ignore its newer name in silence. `n` and `stop` are never sent, since servers differ on both.
_OPTIONAL = ("max_tokens", "seed", "temperature")
_REFUSAL = re.compile(r"(?i)unsupported|not support|unknown|unrecogni[sz]ed|extra|not permitted")
_FAILED_FINISHES = ("error", "abort")


class Server:
    """Sends a request for each sample, a few at once. The `openai` package does the retries."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._refused: set[str] = set()
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key or "none",
            max_retries=settings.retries,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_stop_without_quota]}),
        )

    def answer(
        self, requests: Sequence[Request], keep: Callable[[Reply], None]
    ) -> Generator[None, None, None]:
        """Keep each reply as it arrives, and yield. A failure ends it, after those under way."""
        failed = Event()

        def work(request: Request) -> None:
            try:
                if not failed.is_set():
                    keep(self._reply(request))
            except BaseException:
                failed.set()
                raise

        pool = ThreadPoolExecutor(self._settings.concurrency)
        try:
            for done in as_completed([pool.submit(work, request) for request in requests]):
                yield done.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _reply(self, request: Request) -> Reply:
        refused = set(self._refused)
        try:
            return _read(self._send(request, refused), request, refused)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            named = {name for name in _OPTIONAL if name in str(error.body)} - refused
            if not (named and _REFUSAL.search(str(error.body))):
                raise self._failure(error) from None
            self._refused |= named
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure(error) from None
        return self._reply(request)

    def _send(self, request: Request, refused: set[str]) -> Any:
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        options: dict[str, Any] = {
            "model": self._settings.model,
            "messages": request.messages,
            "temperature": request.temperature,
            limit: self._settings.max_tokens,
        }
        options |= {"seed": request.sampling_seed} if request.temperature else {}
        sent = {name: value for name, value in options.items() if name not in refused}
        return self._client.chat.completions.create(**sent)

    def _failure(self, error: Exception) -> MwpbenchError:
        cause = str(error).replace(self._key, "[the key]") if self._key else str(error)
        code = f" ({error.code})" if isinstance(error, openai.APIError) and error.code else ""
        hint = " Set OPENAI_API_KEY." * isinstance(error, openai.AuthenticationError)
        return MwpbenchError(
            f"a request to {self._settings.url} failed: {' '.join(cause.split())[:400]}"
            f"{code}.{hint} The replies so far are stored."
        )


def _read(response: Any, request: Request, refused: set[str]) -> Reply:
    """Take the reply out of a response. One that has none is an error, and no wrong answer."""
    choice = next(iter(getattr(response, "choices", None) or ()), None)
    if not (choice and choice.message) or choice.finish_reason in _FAILED_FINISHES:
        raise ValueError(f"the response holds no reply: {response}")
    message, usage = choice.message, response.usage
    text = message.content or ""
    if isinstance(text, list):  # of parts
        text = "".join(part.get("text", "") for part in text if part.get("type") == "text")
    reasoning = getattr(message, "reasoning", None) or getattr(message, "reasoning_content", None)
    return Reply(
        key=request.key,
        text=text,
        cut_short=choice.finish_reason == "length",
        prompt_tokens=usage and usage.prompt_tokens,
        completion_tokens=usage and usage.completion_tokens,
        reasoning=reasoning if isinstance(reasoning, str) else None,
        refused=sorted(refused - {"max_tokens"}),
    )


def _stop_without_quota(response: Any) -> None:
    """Tell the client not to retry a 429 that waiting cannot mend."""
    if response.status_code == 429 and b"insufficient_quota" in response.read():
        response.headers["x-should-retry"] = "false"
