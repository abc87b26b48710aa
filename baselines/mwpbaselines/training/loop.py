"""The training loop that every backbone and method shares, and its optimiser steps."""

import gc
import logging
import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from mwpbaselines.backbones import Backbone
from mwpbaselines.devices import restart_cudnn_dropout
from mwpbaselines.inputs import Array, Examples, ProblemTable
from mwpbaselines.kernels.products import bf16_products, uses_bf16
from mwpbaselines.packing import pack, unpack
from mwpbaselines.settings.neural import TrainSettings
from mwpbaselines.training.method import Method
from mwpbench import Diverged, MwpbenchError, RunContext

_logger = logging.getLogger(__name__)
_WARM_UP = 0.15  # the share of training over which the one-cycle schedule's rate rises


def train_epochs(
    model: Backbone,
    method: Method,
    problems: ProblemTable,
    context: RunContext,
    kept: dict[str, Any] | None = None,
) -> Iterator[dict[str, float]]:
    """Train, resuming from the last checkpoint, and yield a line of history after each epoch.

    The caller may use the model in between. What it puts in `kept` is checkpointed too.
    """
    settings = TrainSettings.of(context.settings)
    optimizer, kept = new_optimizer(model, settings), {} if kept is None else kept
    peaks = [group["lr"] for group in optimizer.param_groups]
    epoch = done = steps = 0  # the last two count this epoch's batches and losses
    total = torch.zeros((), device=model.device)

    def packed() -> bytes:
        loop = {"place": (epoch, done, steps), "total": total, "kept": kept}
        loop["division"] = model.division
        return pack(training_state(model, optimizer) | loop | {"method": method.state()})

    def restore(saved: bytes) -> None:
        nonlocal epoch, done, steps, total
        state = unpack(saved)
        restore_training(model, optimizer, state)
        model.divide_steps(max(model.division, state.get("division", 1)))
        method.restore(state["method"])
        kept.update(state["kept"])
        (epoch, done, steps), total = state["place"], state["total"].to(model.device)

    if saved := context.workspace.resume():
        restore(saved)
    while epoch < settings.epochs:
        model.train()
        rng = np.random.default_rng([context.seed, epoch])
        batches = draw_batches(method.usable, problems.lengths, settings, rng)
        # A step that fills a GPU's memory may have changed the method's state or even the weights,
        # so the epoch is taken again from here. A CPU raises no such error, and is spared the copy.
        before = packed() if model.device.type == "cuda" else b""
        pack(method.state())  # a state that cannot be saved fails now, not at the first checkpoint
        out_of_memory = False
        try:
            for ids in batches[done:]:
                context.workspace.checkpoint(packed)
                elapsed = epoch + (done + 0.5) / len(batches)
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = learning_rate(replace(settings, learning_rate=peak), elapsed)
                progress = elapsed / settings.epochs
                losses = train_batch(model, optimizer, method, problems, ids, progress, settings)
                total, steps, done = sum(losses, total), steps + len(losses), done + 1
        except torch.cuda.OutOfMemoryError:
            if not before or not model.use_less_memory():
                raise
            out_of_memory = True
        if out_of_memory:  # only past the handler does the traceback let go of the activations
            _logger.warning(
                "Out of memory in epoch %d: it is repeated in smaller pieces.", epoch + 1
            )
            optimizer.zero_grad()
            gc.collect()
            restore(before)
            continue
        mean = float(total) / max(1, steps)
        epoch, done, steps, total = epoch + 1, 0, 0, torch.zeros_like(total)
        check_finite(mean, f"epoch {epoch}", "train.learning_rate")
        progress = epoch / settings.epochs
        yield {"epoch": epoch, "loss": mean, **method.after_epoch(), "progress": progress}


def train_batch(
    model: Backbone,
    optimizer: Optimizer,
    method: Method,
    problems: ProblemTable,
    ids: Array,
    progress: float,
    settings: TrainSettings,
) -> list[Tensor]:
    """Take an optimiser step on each of the method's losses for a batch, and return them."""
    restart_cudnn_dropout(model.device)
    taken = []
    with bf16_products() if uses_bf16(settings.bf16, model.device) else nullcontext():
        for loss in method.losses(model, problems, ids, progress):
            take_step(model, optimizer, loss, settings.clip_norm)
            taken.append(loss.detach())
    return taken


def check_usable(method: Method, examples: Examples) -> None:
    if not len(method.usable):
        raise MwpbenchError(f"none of the {len(examples)} training problems can be learned from")


def check_finite(loss: float, where: str, rate: str) -> None:
    if not math.isfinite(loss):
        raise Diverged(f"the loss is {loss} in {where}; lower {rate}, or check the method's loss")


def training_state(model: Backbone, optimizer: Optimizer) -> dict[str, Any]:
    """Gather for a checkpoint the weights, optimiser moments, loss scale and torch's RNG state."""
    on_gpu = model.device.type == "cuda"
    return {
        "weights": model.state_dict(),
        "moments": list(optimizer.state_dict()["state"].items()),
        "scaler": model.loss_scaler.state_dict(),
        "random": torch.get_rng_state(),
        "random_on_gpu": torch.cuda.get_rng_state() if on_gpu else None,
    }


def restore_training(model: Backbone, optimizer: Optimizer, state: dict[str, Any]) -> None:
    model.load_state_dict(state["weights"])
    optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(state["moments"])})
    model.loss_scaler.load_state_dict(state.get("scaler", {}))
    torch.set_rng_state(state["random"])
    if model.device.type == "cuda" and state["random_on_gpu"] is not None:
        torch.cuda.set_rng_state(state["random_on_gpu"])


def new_optimizer(model: Backbone, settings: TrainSettings) -> Optimizer:
    """Make Adam or AdamW. A fine-tuned encoder's weights are a group with a rate of its own."""
    named = dict(model.named_parameters())
    encoder = [named.pop(name) for name in list(named) if name.startswith("embedding.encoder.")]
    groups: list[dict[str, Any]] = [{"params": list(named.values())}]
    if encoder:
        groups.append({"params": encoder, "lr": settings.finetune_learning_rate})
    return (torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam)(
        groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )


def take_step(model: Backbone, optimizer: Optimizer, loss: Tensor, clip_norm: float) -> None:
    """Backpropagate `loss` and update the weights. A `clip_norm` of 0 turns clipping off."""
    scaler = model.loss_scaler
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    if clip_norm:
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
    scaler.step(optimizer)
    scaler.update()


def learning_rate(settings: TrainSettings, elapsed: float) -> float:
    """Return the scheduled learning rate after `elapsed` epochs."""
    if settings.schedule == "step":
        return settings.learning_rate * 0.5 ** (elapsed // settings.halve_every)
    done = elapsed / settings.epochs
    if done < _WARM_UP:
        return settings.learning_rate * done / _WARM_UP
    return settings.learning_rate * (1 - done) / (1 - _WARM_UP)


def draw_batches(
    ids: Array, lengths: Array, settings: TrainSettings, rng: np.random.Generator
) -> list[Array]:
    """Shuffle `ids` into batches, sorting by text length within each `bucket_batches` batches."""
    shuffled = rng.permutation(ids)
    bucket = np.arange(len(ids)) // min(len(ids), settings.batch_size * settings.bucket_batches)
    ordered = shuffled[np.lexsort((lengths[shuffled], bucket))]
    batches = np.split(ordered, range(settings.batch_size, len(ids), settings.batch_size))
    return [batches[index] for index in rng.permutation(len(batches))]
