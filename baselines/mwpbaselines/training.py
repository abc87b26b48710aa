"""The one training loop."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from mwpbaselines.backbones.base import Backbone
from mwpbaselines.batch import Array, ProblemTable
from mwpbaselines.methods.base import Method
from mwpbaselines.settings import TrainSettings
from mwpbench import MwpbenchError

_WARM_UP = 0.15


def train(
    model: Backbone, method: Method[Any], problems: ProblemTable, settings: TrainSettings, seed: int
) -> Iterator[dict[str, float]]:
    """Train, yielding a record after each epoch. The caller may use the model in between."""
    device = model.embedding.weight.device
    optimizer = new_optimizer(model, settings)
    for epoch in range(settings.epochs):
        model.train()
        shuffler = np.random.default_rng([seed, epoch])
        batches = draw_batches(method.usable, problems.lengths, settings, shuffler)
        total = torch.zeros((), device=device)
        for index, ids in enumerate(batches):
            elapsed = epoch + (index + 0.5) / len(batches)
            optimizer.param_groups[0]["lr"] = learning_rate(settings, elapsed)
            loss = method.loss(model, problems.batch(ids, device), elapsed / settings.epochs)
            take_step(model, optimizer, loss, settings)
            total += loss.detach()
        mean = float(total) / len(batches)
        if not math.isfinite(mean):
            raise MwpbenchError(
                f"the loss is {mean} in epoch {epoch + 1}; lower train.learning_rate"
            )
        progress = (epoch + 1) / settings.epochs
        yield {"epoch": epoch + 1, "loss": mean, **method.after_epoch(), "progress": progress}


def new_optimizer(model: Backbone, settings: TrainSettings) -> Optimizer:
    return (torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam)(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )


def take_step(model: Backbone, optimizer: Optimizer, loss: Tensor, settings: TrainSettings) -> None:
    optimizer.zero_grad()
    loss.backward()
    if settings.clip_norm:
        torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm)
    optimizer.step()


def learning_rate(settings: TrainSettings, elapsed: float) -> float:
    """The rate after `elapsed` epochs."""
    if settings.schedule == "step":
        return settings.learning_rate * 0.5 ** (elapsed // settings.halve_every)
    done = elapsed / settings.epochs
    if done < _WARM_UP:
        return settings.learning_rate * done / _WARM_UP
    return settings.learning_rate * (1 - done) / (1 - _WARM_UP)


def draw_batches(
    ids: Array, lengths: Array, settings: TrainSettings, shuffler: np.random.Generator
) -> list[Array]:
    """Every id once. Within `bucket_batches` batches, texts of similar length go together."""
    shuffled = shuffler.permutation(ids)
    bucket = np.arange(len(ids)) // min(len(ids), settings.batch_size * settings.bucket_batches)
    ordered = shuffled[np.lexsort((lengths[shuffled], bucket))]
    batches = np.split(ordered, range(settings.batch_size, len(ids), settings.batch_size))
    return [batches[index] for index in shuffler.permutation(len(batches))]
