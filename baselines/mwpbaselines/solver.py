"""Any backbone with any method, as a Solver."""

import copy
import json
import math
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import Batch, ProblemTable
from mwpbaselines.beam import Decoded
from mwpbaselines.methods.base import Method
from mwpbaselines.runtime import choose_device, device_name, keep_freed_memory, reproducible
from mwpbaselines.settings import DecodeSettings, ModelSettings, TrainSettings, section
from mwpbaselines.training import train as train_epochs
from mwpbaselines.vocabulary import Vocabulary
from mwpbaselines.word2vec import word2vec
from mwpbench import Example, MwpbenchError, Prediction, Question, RunContext, WorkedExample

WEIGHTS = "weights.safetensors"
_WEIGHTS_FORMAT = 1
# A decoding batch is bounded in both: LeAp's work grows with the square of a text's length.
_HYPOTHESES_A_BATCH = 640
_TOKEN_PAIRS_A_BATCH = 2**18
_VALIDATIONS_TO_WATCH = 8
_TEACHERS_SHARE = 1 / 3  # of the training time, for the progress bar

_Examples = Sequence[Example] | Sequence[WorkedExample]


class NeuralSolver:
    model: Backbone
    method: Method[Any]
    vocabulary: Vocabulary

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._device = choose_device(context.device)
        self._settings = ModelSettings(**section(context.settings, "model"))
        self._training = TrainSettings(**section(context.settings, "train"))
        context.provenance["device"] = device_name(self._device)

    def fit(self, train: _Examples, validation: _Examples) -> None:
        context = self._context
        keep_freed_memory()
        with reproducible(context.seed, context.threads, self._device):
            problems = self.build(train)
            context.log({"problems": len(train), "trained_on": len(self.method.usable)})
            if self.model.teacher_kind:
                self.model.learn_from(self._trained_teacher(self.model.teacher_kind, problems))
            self._train(problems, [example.question for example in validation])
        self._save()
        with self._evaluating():
            self.method.after_training(self.model, problems)

    def build(self, train: _Examples) -> ProblemTable:
        """Make the method, the vocabulary and an untrained model; return the encoded problems."""
        context, settings = self._context, self._settings
        self.method = pkgutil.resolve_name(str(context.method))(train, context)
        if not len(self.method.usable):
            raise MwpbenchError(f"none of the {len(train)} training problems can be learned from")
        kind: type[Backbone] = pkgutil.resolve_name(str(context.backbone))
        questions = [example.question for example in train]
        self.vocabulary = Vocabulary.fit(
            questions,
            settings.min_word_count,
            indexed=kind.indexed_numbers,
            typed=settings.typed_numbers,
        )
        problems = ProblemTable(questions, self.vocabulary, kind.annotate)
        own = section(context.settings, "backbone")
        self.model = kind(len(self.vocabulary), self.method.symbols, settings, **own)
        if self.model.word2vec:
            vectors = word2vec(problems.words, len(self.vocabulary), settings.embedding)
            self.model.embedding.weight.data.copy_(vectors * settings.embedding_std)
        self.method.attach(self.model, self.vocabulary)
        self.model.to(self._device)
        return problems

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        with self._evaluating():
            work = list(self._decode(questions))
            self.method.after_test(self.model, questions, work)
        return self._predictions(work)

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self.model.eval()
        with reproducible(self._context.seed, self._context.threads, self._device), torch.no_grad():
            yield

    def _decode(self, questions: Sequence[Question]) -> Iterator[tuple[Batch, Decoded]]:
        settings = DecodeSettings(**section(self._context.settings, "decode"))
        table = ProblemTable(questions, self.vocabulary, self.model.annotate)
        waiting = np.argsort(-table.lengths, kind="stable")
        while len(waiting):
            by_length = _TOKEN_PAIRS_A_BATCH // table.lengths[waiting[0]] ** 2
            size = max(1, min(_HYPOTHESES_A_BATCH // settings.beam, by_length))
            batch, waiting = table.batch(waiting[:size], self._device), waiting[size:]
            yield batch, self.model.decode(self.model(batch), settings)

    def _predictions(self, work: list[tuple[Batch, Decoded]]) -> list[Prediction]:
        written: dict[int, list[int]] = {}
        for batch, decoded in work:
            written |= zip(batch.ids.tolist(), decoded.symbols.tolist(), strict=True)
        trees = (self.model.symbols.decode(written[row]) for row in range(len(written)))
        return [Prediction(expression=tree) for tree in trees]

    def _trained_teacher(self, kind: type[Backbone], problems: ProblemTable) -> Backbone:
        """The model that this seed would give if the teacher were the run's own backbone."""
        context, method = self._context, self.method.for_teacher()
        with reproducible(context.seed, context.threads, self._device):
            teacher = kind(len(self.vocabulary), method.symbols, self._settings).to(self._device)
            for record in train_epochs(teacher, method, problems, self._training, context.seed):
                progress = record["progress"] * _TEACHERS_SHARE
                context.log({"model": "teacher", **record, "progress": progress})
        teacher.zero_grad()
        return teacher

    def _train(self, problems: ProblemTable, held_out: list[Question]) -> None:
        context, settings = self._context, self._training
        selecting = context.settings["select"] == "validation"
        every = 1 if selecting else math.ceil(settings.epochs / _VALIDATIONS_TO_WATCH)
        before = _TEACHERS_SHARE if self.model.teacher_kind else 0
        best, best_weights = -1.0, None
        for record in train_epochs(self.model, self.method, problems, settings, context.seed):
            if held_out and (settings.epochs - record["epoch"]) % every == 0:
                with self._evaluating():
                    predictions = self._predictions(list(self._decode(held_out)))
                record["validation"] = accuracy = context.validation_accuracy(predictions)
                if selecting and accuracy > best:
                    best, best_weights = accuracy, copy.deepcopy(self.model.state_dict())
                    context.provenance["selected_epoch"] = str(record["epoch"])
            context.log({**record, "progress": before + (1 - before) * record["progress"]})
        if best_weights:
            self.model.load_state_dict(best_weights)

    def _save(self) -> None:
        """The weights, with the words and symbols that give their rows a meaning."""
        # Copies, as cuDNN keeps a recurrent layer's weights in one shared buffer.
        weights = {name: value.cpu().clone() for name, value in self.model.state_dict().items()}
        described = {
            "format": _WEIGHTS_FORMAT,
            "vocabulary": asdict(self.vocabulary),
            "symbols": asdict(self.model.symbols),
        }
        save_file(weights, self._context.folder / WEIGHTS, {"mwpbaselines": json.dumps(described)})
