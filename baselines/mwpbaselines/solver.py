"""The Solver that the harness runs for every built-in method."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from mwpbaselines.backbones import Backbone, Predictor
from mwpbaselines.backbones.assembly import assemble, named_backbone
from mwpbaselines.devices import choose_device, device_name
from mwpbaselines.inputs import Examples, ProblemTable, Vocabulary
from mwpbaselines.inputs.pretrained import PretrainedEmbedder
from mwpbaselines.kernels.products import uses_bf16
from mwpbaselines.methods.teacher import train_teacher
from mwpbaselines.packing import unpack
from mwpbaselines.runtime import reproducible, set_up
from mwpbaselines.settings.neural import DecodeSettings, TrainSettings
from mwpbaselines.targets import target_class
from mwpbaselines.training.loop import check_usable, train_epochs
from mwpbaselines.training.method import Method
from mwpbaselines.weights import WEIGHTS, load_model, save_model
from mwpbench import Candidate, Prediction, Question, RunContext, SearchLog

_VALIDATIONS = 8  # per run, unless validation selects the epoch


class NeuralSolver:
    """Trains the run's backbone with the Method that is the `target` of its method's config."""

    model: Backbone
    method: Method
    vocabulary: Vocabulary

    def __init__(self, context: RunContext) -> None:
        self._context, self._loaded = context, False
        self._device = choose_device(context.device)
        self._decoding = DecodeSettings.of(context.settings)
        context.provenance["device"] = device_name(self._device)

    def fit(self, train: Examples, validation: Examples) -> None:
        context = self._context
        if uses_bf16(TrainSettings.of(context.settings).bf16, self._device):
            context.provenance["precision"] = "bfloat16"
        with set_up(context):
            problems = self.build(train)
            context.log({"problems": len(train), "trained_on": len(self.method.usable)})
            if (backbone := self.model.teacher_kind) and (method := self.method.for_teacher()):
                self.model.learn_from(self._teacher(backbone, method))
            self._train(problems, [example.question for example in validation])
        save_model(Predictor(self.model, self.vocabulary), context.folder / WEIGHTS)
        with self._evaluating():
            self.method.after_training(self.model, problems)

    def build(self, train: Examples) -> ProblemTable:
        """Make the method, the vocabulary and an untrained model; return the encoded problems."""
        context = self._context
        self.method = target_class(context.method)(train, context)
        self._examples = train if self.method.examples is None else self.method.examples
        check_usable(self.method, self._examples)
        questions = [example.question for example in self._examples]
        recipe = named_backbone(context)
        predictor, problems = assemble(recipe, questions, self.method.symbols, context)
        self.model, self.vocabulary = predictor.model, predictor.vocabulary
        self.method.enhance(self.model, self.vocabulary, context)
        self.method.attach(self.model, self.vocabulary)
        self.model.to(self._device)
        return problems

    def load(self) -> None:
        context = self._context
        with reproducible(context.seed, context.threads, self._device):
            predictor = load_model(context.folder / WEIGHTS, context)
        self.model, self.vocabulary = predictor.model.to(self._device), predictor.vocabulary
        self._loaded = True

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        with self._evaluating() as predictor:
            decoded = list(predictor.decode(questions, self._decoding))
            if not self._loaded:
                self.method.after_test(self.model, questions, decoded)
        if isinstance(embedder := self.model.embedding, PretrainedEmbedder) and embedder.too_long:
            note = f"too short for {len(embedder.too_long):,} of the texts, read in windows"
            self._context.substitutes["encoder"] = note
        return predictor.predictions(decoded)

    def candidates(self, questions: Sequence[Question], count: int) -> list[list[Candidate]]:
        with self._evaluating() as predictor:
            return predictor.candidates(questions, self._decoding, count)

    def search_log(self, questions: Sequence[Question]) -> SearchLog | None:
        with self._evaluating() as predictor:
            return self.method.search_log(predictor, questions)

    @contextmanager
    def _evaluating(self) -> Iterator[Predictor]:
        with reproducible(self._context.seed, self._context.threads, self._device), torch.no_grad():
            yield Predictor(self.model.eval(), self.vocabulary)

    def _teacher(self, backbone: type[Backbone], method: Method) -> Backbone:
        """Load the teacher from its stage, which trains it unless that has been done."""
        context = self._context
        work = partial(train_teacher, self._examples, context, method, backbone)
        state = unpack(context.workspace.stage("teacher", work))
        settings, questions = named_backbone(context)[1], [e.question for e in self._examples]
        with reproducible(context.seed, context.threads, self._device):  # spare the student's RNG
            teacher = backbone(len(self.vocabulary), method.symbols, settings)
            teacher.embedding.prepare(questions, context)
        teacher.to(self._device).load_state_dict(state["weights"])
        method.restore(state["method"])
        return teacher

    def _train(self, problems: ProblemTable, validation: list[Question]) -> None:
        """Train and log each epoch. With `select=validation`, end on the best epoch's weights."""
        context, before = self._context, self.method.share_before_training
        epochs = TrainSettings.of(context.settings).epochs
        selecting = context.settings["select"] != "last"
        every = 1 if selecting else math.ceil(epochs / _VALIDATIONS)
        best: dict[str, Any] = {}
        for record in train_epochs(self.model, self.method, problems, context, best):
            if validation and (epochs - record["epoch"]) % every == 0:
                with self._evaluating() as predictor:
                    decoded = predictor.decode(validation, self._decoding)
                    predictions = predictor.predictions(decoded)
                record["validation"] = accuracy = context.validation_accuracy(predictions)
                if selecting and accuracy > best.get("accuracy", -1):
                    weights = copy.deepcopy(self.model.state_dict())
                    best |= {"accuracy": accuracy, "weights": weights, "epoch": record["epoch"]}
            context.log({**record, "progress": before + (1 - before) * record["progress"]})
        if best:
            self.model.load_state_dict(best["weights"])
            context.provenance["selected_epoch"] = str(best["epoch"])
