"""TSN-MD (Zhang et al., 2020): a student with two decoders learns from a trained GTS."""

from dataclasses import replace

import torch
from torch import Tensor

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.backbones.gts import GTS
from mwpbaselines.backbones.heads.goal import GoalHead
from mwpbaselines.backbones.interface import Forced, Memory
from mwpbaselines.inputs import Batch, Symbols, Targets
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.settings.neural import ModelSettings


class TsnMd(GTS):
    """GTS with a second decoder. Both imitate a teacher, and are penalised for agreeing.

    The teacher is used only in training, and is not saved. Without one, nothing is distilled.
    """

    teacher_kind = GTS

    def __init__(
        self,
        words: int,
        symbols: Symbols,
        settings: ModelSettings,
        *,
        distillation: float,
        diversity: float,
        mask_rate: float,
    ) -> None:
        super().__init__(words, symbols, settings)
        self.second_head = GoalHead(symbols, settings)
        self.distillation = distillation
        self.diversity = diversity
        self.mask = Dropout(mask_rate, rescale=False)
        self._teacher: tuple[Backbone, ...] = ()  # in a tuple, so that it is no submodule

    def learn_from(self, teacher: Backbone) -> None:
        self._teacher = (teacher.eval().requires_grad_(False),)

    def encode(self, batch: Batch) -> Memory:
        memory = super().encode(batch)
        if not (self.training and self._teacher):
            return memory
        taught = self._teacher[0](batch)
        extras = {"teacher_states": taught.states, "teacher_root": taught.root}
        return replace(memory, extras=extras)

    def loss(self, memory: Memory, targets: Targets, weights: Tensor | None = None) -> Tensor:
        if not self.training:
            return super().loss(memory, targets, weights)
        first = self.force(memory, targets, self.head)
        second, total = self._second(memory, targets, first)
        labels = [forced.smoothed(self.head.smoothing) for forced in (first, second)]
        if not self._teacher:
            return first.mean(total - labels[0] - labels[1], weights)
        (teacher,), extras = self._teacher, memory.extras
        taught = replace(memory, states=extras["teacher_states"], root=extras["teacher_root"])
        soft = teacher.force(taught, targets, teacher.heads[0]).logp.exp()
        for forced, label in zip((first, second), labels, strict=True):
            imitation = (soft * forced.logp.masked_fill(first.logits.isneginf(), 0)).sum(-1)
            total = total - torch.lerp(label, imitation, self.distillation)
        return first.mean(total, weights)

    def companion_losses(self, memory: Memory, targets: Targets, first: Forced) -> Tensor:
        second, agreement = self._second(memory, targets, first)
        return (agreement * first.mask - second.smoothed(self.second_head.smoothing)).sum(1)

    def _second(self, memory: Memory, targets: Targets, first: Forced) -> tuple[Forced, Tensor]:
        """Run the second head on masked states. Also return its penalty for agreeing, [R, T]."""
        masked = replace(memory, states=self.mask(memory.states))
        second = self.force(masked, targets, self.second_head)
        ruled_out = first.logits.isneginf()
        one, other = (forced.logits.masked_fill(ruled_out, 0) for forced in (first, second))
        return second, self.diversity * (1 + torch.cosine_similarity(one, other, dim=-1))
