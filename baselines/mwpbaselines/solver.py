"""Any backbone with any method, as a Solver."""

import copy
import math
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from mwpbaselines.backbones import Backbone
from mwpbaselines.backbones.assembly import Reader, assemble_backbone
from mwpbaselines.devices import choose_device, device_name
from mwpbaselines.inputs import ProblemTable, Vocabulary
from mwpbaselines.packing import pack, unpack
from mwpbaselines.runtime import keep_freed_memory, reproducible
from mwpbaselines.settings import DecodeSettings, ModelSettings, TrainSettings, section
from mwpbaselines.training.loop import train_epochs
from mwpbaselines.training.method import Method
from mwpbaselines.weights import WEIGHTS, load_reader, save_reader
from mwpbench import (
    Example,
    MwpbenchError,
    Prediction,
    Question,
    RunContext,
    SearchLog,
    WorkedExample,
)

_VALIDATIONS_TO_WATCH = 8
_TEACHERS_SHARE = 1 / 3  # of the training time, for the progress bar

_Examples = Sequence[Example] | Sequence[WorkedExample]


class NeuralSolver:
    """A method's config names it as its `solver`, and the Method as its `target`."""

    model: Backbone
    method: Method
    vocabulary: Vocabulary

    def __init__(self, context: RunContext) -> None:
        self._context, self._loaded = context, False
        self._device = choose_device(context.device)
        self._training = TrainSettings(**section(context.settings, "train"))
        self._decoding = DecodeSettings(**section(context.settings, "decode"))
        context.provenance["device"] = device_name(self._device)

    def fit(self, train: _Examples, validation: _Examples) -> None:
        context = self._context
        keep_freed_memory()
        with reproducible(context.seed, context.threads, self._device):
            problems = self.build(train)
            context.log({"problems": len(train), "trained_on": len(self.method.usable)})
            before = self.method.share_before_training
            if (kind := self.model.teacher_kind) and (method := self.method.for_teacher()):
                span = before, before + (1 - before) * _TEACHERS_SHARE
                self.model.learn_from(self._teacher(kind, method, problems, span))
                before = span[1]
            self._train(problems, [example.question for example in validation], (before, 1))
        save_reader(Reader(self.model, self.vocabulary), context.folder / WEIGHTS)
        with self._evaluating():
            self.method.after_training(self.model, problems)

    def build(self, train: _Examples) -> ProblemTable:
        """Make the method, the vocabulary and an untrained model; return the encoded problems."""
        context = self._context
        self.method = pkgutil.resolve_name(str(context.method))(train, context)
        if not len(self.method.usable):
            raise MwpbenchError(f"none of the {len(train)} training problems can be learned from")
        questions = [example.question for example in train]
        reader, problems = assemble_backbone(questions, self.method.symbols, context)
        self.model, self.vocabulary = reader.model, reader.vocabulary
        self.method.enhance(self.model, self.vocabulary, context)
        self.method.attach(self.model, self.vocabulary)
        self.model.to(self._device)
        return problems

    def load(self) -> None:
        context = self._context
        with reproducible(context.seed, context.threads, self._device):
            reader = load_reader(context.folder / WEIGHTS, context)
        self.model, self.vocabulary = reader.model.to(self._device), reader.vocabulary
        self._loaded = True

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        with self._evaluating() as reader:
            work = list(reader.decode(questions, self._decoding))
            if not self._loaded:
                self.method.after_test(self.model, questions, work)
        return reader.predictions(work)

    def search_log(self, questions: Sequence[Question]) -> SearchLog | None:
        with self._evaluating() as reader:
            return self.method.search_log(reader, questions)

    @contextmanager
    def _evaluating(self) -> Iterator[Reader]:
        with reproducible(self._context.seed, self._context.threads, self._device), torch.no_grad():
            yield Reader(self.model.eval(), self.vocabulary)

    def _teacher(
        self,
        kind: type[Backbone],
        method: Method,
        problems: ProblemTable,
        span: tuple[float, float],
    ) -> Backbone:
        """The model that this seed would give if the teacher were the run's own backbone."""
        context = self._context
        settings = ModelSettings(**section(context.settings, "model"))

        def trained() -> bytes:
            for record in train_epochs(teacher, method, problems, self._training, context):
                self._log({"model": "teacher", **record}, span)
            teacher.zero_grad()
            return pack({"weights": teacher.state_dict(), "method": method.state()})

        with reproducible(context.seed, context.threads, self._device):
            teacher = kind(len(self.vocabulary), method.symbols, settings).to(self._device)
            state = unpack(context.workspace.stage("teacher", trained))
        teacher.load_state_dict(state["weights"])
        method.restore(state["method"])
        return teacher

    def _train(
        self, problems: ProblemTable, held_out: list[Question], span: tuple[float, float]
    ) -> None:
        context, settings = self._context, self._training
        selecting = context.settings["select"] == "validation"
        every = 1 if selecting else math.ceil(settings.epochs / _VALIDATIONS_TO_WATCH)
        best: dict[str, Any] = {}
        for record in train_epochs(self.model, self.method, problems, settings, context, best):
            if held_out and (settings.epochs - record["epoch"]) % every == 0:
                with self._evaluating() as reader:
                    predictions = reader.predictions(reader.decode(held_out, self._decoding))
                record["validation"] = accuracy = context.validation_accuracy(predictions)
                if selecting and accuracy > best.get("accuracy", -1):
                    weights = copy.deepcopy(self.model.state_dict())
                    best |= {"accuracy": accuracy, "weights": weights, "epoch": record["epoch"]}
            self._log(record, span)
        if best:
            self.model.load_state_dict(best["weights"])
            context.provenance["selected_epoch"] = str(best["epoch"])

    def _log(self, record: dict[str, Any], span: tuple[float, float]) -> None:
        """`span` is the part of the run's progress that the record's own stands for."""
        self._context.log(
            {**record, "progress": span[0] + (span[1] - span[0]) * record["progress"]}
        )
