"""The backbone interface: all that a method or the training loop may ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from mwpbaselines.backbones.beam import Decoded, beam_search
from mwpbaselines.backbones.heads.base import Head
from mwpbaselines.backbones.interface import Enhancer, Forced, Memory, OperatorHook
from mwpbaselines.inputs import Batch, Features, Symbols, Targets, WordEmbedder, on_device
from mwpbaselines.settings import DecodeSettings, ModelSettings
from mwpbench import Question


class Backbone(nn.Module, ABC):
    """An encoder and its heads. Settings under `backbone.` arrive as keyword arguments.

    Attributes:
        enhancer: What the method has added, if anything.
        word2vec: Whether the embeddings should start from word2vec of the training texts.
    """

    # Whether numbers read as N0, N1, …, which a head needs if it cannot point into the text.
    indexed_numbers: ClassVar[bool] = False
    # The backbone to train first, on the same problems, and to hand to `learn_from`.
    teacher_kind: ClassVar["type[Backbone] | None"] = None

    def __init__(self, words: int, symbols: Symbols, settings: ModelSettings) -> None:
        super().__init__()
        self.symbols = symbols
        self.enhancer: Enhancer | None = None
        self.word2vec = False
        self._fp16 = settings.fp16
        self.embedding = WordEmbedder(words, settings)

    @staticmethod
    def annotate(question: Question) -> Features:
        """What `encode` wants in `batch.features`. It is worked out once for each problem."""
        return {}

    def learn_from(self, teacher: "Backbone") -> None:
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    @cached_property
    def loss_scaler(self) -> torch.amp.GradScaler:
        """It keeps small gradients from vanishing in half precision, and otherwise does nothing."""
        return torch.amp.GradScaler(self.device.type, init_scale=2**12, enabled=self._fp16)

    @property
    @abstractmethod
    def heads(self) -> Sequence[Head[Any]]:
        """The first is the one that searches and scores."""

    @abstractmethod
    def encode(self, batch: Batch) -> Memory: ...

    def finalize(self, memory: Memory) -> Memory:
        """Whatever must follow an enhancer's change to `memory.states`."""
        return memory

    def forward(self, batch: Batch) -> Memory:
        memory = self.encode(batch)
        if self.enhancer:
            operators = self.heads[0].operator_table
            memory = self.enhancer(batch, memory, self.embedding.weight, operators)
        return self.finalize(memory)

    def operator_hook(self, memory: Memory, head: Head[Any]) -> OperatorHook | None:
        if not self.enhancer:
            return None
        return self.enhancer.operator_hook(memory, self.heads.index(head))

    def loss(self, memory: Memory, targets: Targets, weights: Tensor | None = None) -> Tensor:
        """The sum of the heads' losses. `weights` has one entry a target."""
        losses = [
            head.loss(
                memory,
                self.settle(memory, targets, head),
                weights,
                self.operator_hook(memory, head),
            )
            for head in self.heads
        ]
        return torch.stack(losses).sum()

    def companion_losses(self, memory: Memory, targets: Targets, first: Forced) -> Tensor:
        """[R] what the other heads add to each target's loss, where the first head's is weighed."""
        total = first.logp.new_zeros(len(targets.rows))
        for head in self.heads[1:]:
            total = total - self.force(memory, targets, head).chosen.sum(1)
        return total

    def force(self, memory: Memory, targets: Targets, head: Head[Any]) -> Forced:
        settled = self.settle(memory, targets, head)
        return head.force(memory, settled, self.operator_hook(memory, head))

    def score(self, memory: Memory, targets: Targets) -> Tensor:
        """[R, T] each symbol's log-probability, and 0 on padding."""
        return self.force(memory, targets, self.heads[0]).chosen

    def decode(self, memory: Memory, settings: DecodeSettings) -> Decoded:
        """Each problem's best-scoring expression of any head; the earlier head's on a tie."""
        best, *others = (
            beam_search(head, memory, settings, self.operator_hook(memory, head))
            for head in self.heads
        )
        for other in others:
            best = best.or_better(other)
        return best

    @torch.no_grad()
    def settle(self, memory: Memory, targets: Targets, head: Head[Any]) -> Targets:
        """The targets in the head's order, taking the best-scoring copy of a repeated number.

        A choice changes the scores after it, so each pass fixes one more, from the left. Only the
        few targets with a choice take part, and they do so without dropout.
        """
        targets = head.serialise(targets)
        picked = np.flatnonzero(targets.open_choices)
        if not len(picked):
            return targets
        device = memory.states.device
        memory = memory.select(on_device(targets.rows[picked], device))
        few = targets.select(picked, rows=np.arange(len(picked)))
        width = few.symbols.shape[1]
        was_training = self.training
        self.train(False)
        hook = self.operator_hook(memory, head)
        for _ in range(few.open_choices.max()):
            scores = head.force(memory, few, hook).logp[:, :width].gather(-1, few.choices)
            best = few.choices.gather(-1, scores.argmax(-1, keepdim=True))
            few = replace(few, symbols=best[..., 0])
        self.train(was_training)
        symbols = targets.symbols.clone()
        symbols[on_device(picked, device), :width] = few.symbols
        return replace(targets, symbols=symbols)
