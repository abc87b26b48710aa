"""Any backbone with any method, as a Solver."""

import copy
import json
import math
import pkgutil
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import ProblemTable
from mwpbaselines.methods.base import Method
from mwpbaselines.runtime import choose_device, device_name, keep_freed_memory, reproducible
from mwpbaselines.settings import DecodeSettings, ModelSettings, TrainSettings, section
from mwpbaselines.training import train as train_epochs
from mwpbaselines.vocabulary import Vocabulary
from mwpbench import Example, MwpbenchError, Prediction, Question, RunContext, WorkedExample

WEIGHTS = "weights.safetensors"
_WEIGHTS_FORMAT = 1
_HYPOTHESES_A_BATCH = 640
_VALIDATIONS_TO_WATCH = 8

_Examples = Sequence[Example] | Sequence[WorkedExample]


class NeuralSolver:
    model: Backbone
    vocabulary: Vocabulary

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._device = choose_device(context.device)
        context.provenance["device"] = device_name(self._device)

    def fit(self, train: _Examples, validation: _Examples) -> None:
        context = self._context
        method: Method[Any] = pkgutil.resolve_name(str(context.method))(train, context)
        if not len(method.usable):
            raise MwpbenchError(f"none of the {len(train)} training problems can be learned from")
        context.log({"problems": len(train), "trained_on": len(method.usable)})
        questions = [example.question for example in train]
        keep_freed_memory()
        with reproducible(context.seed, context.threads, self._device):
            self._build(questions, method)
            self._train(questions, method, [example.question for example in validation])
        self._save()

    def predict(self, questions: Sequence[Question]) -> list[Prediction]:
        settings = DecodeSettings(**section(self._context.settings, "decode"))
        table = ProblemTable(questions, self.vocabulary)
        order = np.argsort(table.lengths, kind="stable")
        size = max(1, _HYPOTHESES_A_BATCH // settings.beam)
        written: dict[int, list[int]] = {}
        self.model.eval()
        with reproducible(0, self._context.threads, self._device), torch.no_grad():
            for start in range(0, len(order), size):
                ids = order[start : start + size]
                decoded = self.model.decode(self.model(table.batch(ids, self._device)), settings)
                written |= zip(ids.tolist(), decoded.symbols.tolist(), strict=True)
        trees = (self.model.symbols.decode(written[row]) for row in range(len(questions)))
        return [Prediction(expression=tree) for tree in trees]

    def _build(self, questions: list[Question], method: Method[Any]) -> None:
        context = self._context
        kind: type[Backbone] = pkgutil.resolve_name(str(context.backbone))
        settings = ModelSettings(**section(context.settings, "model"))
        self.vocabulary = Vocabulary.fit(
            questions,
            settings.min_word_count,
            indexed=kind.indexed_numbers,
            typed=settings.typed_numbers,
        )
        own = section(context.settings, "backbone")
        backbone = kind(len(self.vocabulary), method.symbols, settings, **own)
        self.model = method.wrap(backbone).to(self._device)

    def _train(
        self, questions: list[Question], method: Method[Any], held_out: list[Question]
    ) -> None:
        context = self._context
        settings = TrainSettings(**section(context.settings, "train"))
        selecting = context.settings["select"] == "validation"
        every = 1 if selecting else math.ceil(settings.epochs / _VALIDATIONS_TO_WATCH)
        table = ProblemTable(questions, self.vocabulary)
        best, best_weights = -1.0, None
        for record in train_epochs(self.model, method, table, settings, context.seed):
            if held_out and (settings.epochs - record["epoch"]) % every == 0:
                record["validation"] = context.validation_accuracy(self.predict(held_out))
                if selecting and record["validation"] > best:
                    best, best_weights = (
                        record["validation"],
                        copy.deepcopy(self.model.state_dict()),
                    )
                    context.provenance["selected_epoch"] = str(record["epoch"])
            context.log(record)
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
