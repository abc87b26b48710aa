"""The one training loop."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from mwpbaselines.backbones import Backbone
from mwpbaselines.inputs import Array, Examples, ProblemTable
from mwpbaselines.packing import pack, unpack
from mwpbaselines.settings import TrainSettings, section
from mwpbaselines.training.method import Method
from mwpbench import MwpbenchError, RunContext

_WARM_UP = 0.15


def train_epochs(
    model: Backbone,
    method: Method,
    problems: ProblemTable,
    context: RunContext,
    kept: dict[str, Any] | None = None,
) -> Iterator[dict[str, float]]:
    """Train on from the last checkpoint, yielding a record after each epoch.

    The caller may use the model in between. What it puts in `kept` is checkpointed too.
    """
    settings = TrainSettings(**section(context.settings, "train"))
    optimizer, kept = new_optimizer(model, settings), {} if kept is None else kept
    epoch = done = steps = 0  # the last two count this epoch's batches and losses
    total = torch.zeros((), device=model.device)
    if saved := context.workspace.resume():
        state = unpack(saved)
        restore_training(model, optimizer, state)
        method.restore(state["method"])
        kept |= state["kept"]
        (epoch, done, steps), total = state["place"], state["total"].to(model.device)

    def packed() -> bytes:
        own = {
            "place": (epoch, done, steps),
            "total": total,
            "method": method.state(),
            "kept": kept,
        }
        return pack(training_state(model, optimizer) | own)

    while epoch < settings.epochs:
        model.train()
        shuffler = np.random.default_rng([context.seed, epoch])
        batches = draw_batches(method.usable, problems.lengths, settings, shuffler)
        for ids in batches[done:]:
            context.workspace.checkpoint(packed)
            elapsed = epoch + (done + 0.5) / len(batches)
            optimizer.param_groups[0]["lr"] = learning_rate(settings, elapsed)
            for loss in method.losses(model, problems, ids, elapsed / settings.epochs):
                take_step(model, optimizer, loss, settings.clip_norm)
                total += loss.detach()
                steps += 1
            done += 1
        mean = float(total) / max(1, steps)
        epoch, done, steps, total = epoch + 1, 0, 0, torch.zeros_like(total)
        check_finite(mean, f"epoch {epoch}", "train.learning_rate")
        progress = epoch / settings.epochs
        yield {"epoch": epoch, "loss": mean, **method.after_epoch(), "progress": progress}


def check_usable(method: Method, examples: Examples) -> None:
    if not len(method.usable):
        raise MwpbenchError(f"none of the {len(examples)} training problems can be learned from")


def check_finite(loss: float, where: str, rate: str) -> None:
    if not math.isfinite(loss):
        raise MwpbenchError(f"the loss is {loss} in {where}; lower {rate}")


def training_state(model: Backbone, optimizer: Optimizer) -> dict[str, Any]:
    """The weights, the optimiser's moments, the loss's scale, and torch's random state."""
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
    return (torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam)(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )


def take_step(model: Backbone, optimizer: Optimizer, loss: Tensor, clip_norm: float) -> None:
    scaler = model.loss_scaler
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    if clip_norm:
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
    scaler.step(optimizer)
    scaler.update()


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
