"""The Solver that prompts a language model."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from mwpbaselines.hub import pin
from mwpbaselines.llm.prompts import Messages, Template
from mwpbaselines.llm.replies import Reply, ReplyStore, Request, hashed
from mwpbaselines.settings.llm import LlmSettings
from mwpbench import (
    MwpbenchError,
    Pinned,
    Prediction,
    Question,
    RunContext,
    WorkedExample,
    require_extra,
)

if TYPE_CHECKING:
    from mwpbaselines.llm.local import LocalModel
    from mwpbaselines.llm.server import Server

_SHOTS = "shots.json"
_PROGRESS_LINES = 100


def pin_model(settings: Mapping[str, Any], language: str) -> Pinned:
    """Pin what `method.model` names. A server's model is known by its name alone."""
    chosen = LlmSettings.of(settings)
    name = str(chosen.model)
    if not chosen.url:
        return pin("method.model", name, encoder=False)
    fetch = partial(require_extra, "openai", "method.url")
    return Pinned(value=name, title=name, identity=name, fetch=fetch)


class PromptedModel:
    """Asks a model each question, unless the sweep has the reply already. It learns nothing."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._settings = settings = LlmSettings.of(context.settings)
        self._template = Template.of(settings.prompt)
        self._shots = Messages()
        model = hashed([settings.model, settings.url, settings.max_tokens])
        self._store = ReplyStore((context.sweep_folder or context.folder) / "replies" / model)
        self._used: dict[str, Reply] = {}
        if settings.url:
            context.provenance["device"] = "a server"

    def fit(self, train: Sequence[WorkedExample], validation: Sequence[WorkedExample]) -> None:
        context = self._context
        context.workspace.resume()  # for the run's clock; its replies are in the store
        self._shots = self._template.shots(train, self._settings.shots, context.seed)
        (context.folder / _SHOTS).write_text(json.dumps(self._shots, indent=1))

    def load(self) -> None:
        try:
            self._shots = json.loads((self._context.folder / _SHOTS).read_bytes())
        except (OSError, ValueError):
            raise MwpbenchError(f"{self._context.folder / _SHOTS} is missing or damaged") from None

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        asked = [self._requests(question) for question in questions]
        requests = {request.key: request for samples in asked for request in samples}
        with self._store.opened(hashed([samples[0].messages for samples in asked])):
            if missing := [r for key, r in requests.items() if key not in self._store.replies]:
                self._ask(missing, len(requests))
        self._used |= {key: self._store.replies[key] for key in requests}
        self._record_usage()
        distinct = [len({self._used[request.key].text for request in row}) for row in asked]
        if self._settings.samples > 1 and set(distinct) == {1}:
            self._context.substitutes["sampling"] = (
                "none, it seems: a problem's samples are all alike"
            )
        votes = ([self._template.prediction(self._used[r.key].text) for r in row] for row in asked)
        return [Prediction(votes=row) if len(row) > 1 else row[0] for row in votes]

    def _requests(self, question: Question) -> list[Request]:
        settings = self._settings
        messages = [*self._shots, self._template.ask(question)]
        temperatures = [settings.temperature] * settings.samples
        if settings.greedy_first:
            temperatures[0] = 0.0
        return [
            Request(messages, temperature, sample, self._context.seed if temperature else None)
            for sample, temperature in enumerate(temperatures)
        ]

    def _ask(self, missing: list[Request], total: int) -> None:
        with closing(self._source.answer(missing, self._store.add)) as arriving:
            for done, _ in enumerate(arriving, start=total - len(missing) + 1):
                if done % (1 + total // _PROGRESS_LINES) == 0:
                    self._context.log({"replies": done, "progress": done / total})
                self._context.workspace.checkpoint(lambda: b"replies")

    @cached_property
    def _source(self) -> "LocalModel | Server":
        """The model, which is loaded only if some reply is missing."""
        if self._settings.url:
            require_extra("openai", "method.url")
            from mwpbaselines.llm.server import Server

            return Server(self._settings)
        from mwpbaselines.llm.local import LocalModel

        return LocalModel(self._context)

    def _record_usage(self) -> None:
        """Total the replies that the run rests on, whichever run asked for them."""
        replies = self._used.values()
        self._context.provenance.update(
            replies=len(replies),
            replies_cut_short=sum(reply.cut_short for reply in replies),
            replies_without_usage=sum(reply.completion_tokens is None for reply in replies),
            prompt_tokens=sum(reply.prompt_tokens or 0 for reply in replies),
            completion_tokens=sum(reply.completion_tokens or 0 for reply in replies),
        )
        for name in sorted({name for reply in replies for name in reply.refused}):
            self._context.substitutes[name] = "the server's own, as it refused ours"
