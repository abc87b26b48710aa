"""The GPU memory of the heaviest steps of the grid `full`, counted on torch's meta device.

A batch here is heavier than any that a run can draw: it has the dataset's longest texts, each with
as many trees as its method can hold, all of the largest size that any problem allows.
"""

import numpy as np
import pytest
import torch
from counting import PeakMemory, as_on_cudnn
from workloads import set_up

from mwpbaselines.backbones.assembly import named_backbone
from mwpbaselines.backbones.heads import base
from mwpbaselines.inputs import Targets
from mwpbaselines.kernels.recurrence import BiRecurrent
from mwpbaselines.solver import NeuralSolver
from mwpbench import WorkedExample, plan_sweep

GIB, LIMIT = 2**30, 12
# WSFL and LBF train on one tree a problem, as ORI does; REINFORCE works in pieces, as MAPO.
METHODS = "ori", "leap", "leap-ek", "mapo"
# MathQA's training file is not always at hand, and its validation part is like it.
SPLITS = {"math23k": "train", "mawps": "train", "svamp": "train", "mathqa": "valid"}


class Heaviest:
    def __init__(self, dataset, backbone, method):
        cell = {"dataset": dataset, "backbone": backbone, "method": method, "preset": "paper"}
        cell |= {"model.word2vec": False}
        context, problems = set_up(cell, SPLITS[dataset])
        self.solver, self.settings = NeuralSolver(context), context.settings
        self.table = self.solver.build(
            [WorkedExample(p.question, p.answer, p.equation) for p in problems]
        )
        self.model, self.method = self.solver.model.to("meta"), self.solver.method
        models = [self.model]
        if kind := self.model.teacher_kind:
            sizes = len(self.solver.vocabulary), self.model.symbols, named_backbone(context)[1]
            models.append(kind(*sizes).to("meta"))
            self.model.learn_from(models[1])
        for module in (module for model in models for module in model.modules()):
            if isinstance(module, BiRecurrent):
                as_on_cudnn(module.rnn)
        self.longest = np.argsort(-self.table.lengths, kind="stable")
        weights = sum(p.nbytes for model in models for p in model.parameters())
        self.resident = 3 * weights  # with Adam's two moments; gradients are counted as they come

    def targets(self, each, symbols, problems):
        """Left-deep trees, whose levels are the most."""
        tree = [1] * (symbols // 2) + [self.model.symbols.first_slot] * (symbols // 2 + 1)
        rows = np.arange(problems).repeat(each)
        return Targets.of(np.array([tree] * len(rows)), rows, self.model.symbols, self.model.device)

    def training(self):
        batch = self.table.batch(
            self.longest[: self.settings["train.batch_size"]], self.model.device
        )
        with PeakMemory() as seen:
            memory = self.model.train()(batch)
            if space := getattr(self.method, "space", None):
                each = self.settings["method.buffer"] + space.size_counts.max()
                targets = self.targets(each, space.longest.max(), len(batch.ids))
                loss = self.method.weighted_loss(self.model, memory, targets, None, torch.exp)
            else:
                targets = self.targets(1, self.settings["decode.max_symbols"], len(batch.ids))
                loss = self.model.loss(memory, targets)
            loss.backward()
        return (seen.peak + self.resident) / GIB

    @torch.no_grad()
    def decoding(self):
        """A step of beam search, or of exploring, for the most rows that either can have."""
        ids = self.longest[:128]
        space = getattr(self.method, "space", None)
        each = max(self.settings["decode.beam"], space.size_counts.max() if space else 0)
        with PeakMemory() as seen:
            memory = self.model.eval()(self.table.batch(ids, self.model.device))
            rows = torch.zeros(len(ids) * each, dtype=torch.long, device="meta")
            for head in self.model.heads:
                head.step(head.start(memory, rows), self.model.operator_hook(memory, head))
        return (seen.peak + self.resident) / GIB


@pytest.mark.parametrize(
    "backbone", sorted({run["backbone"] for run in plan_sweep("full", {"seed": 0})})
)
@pytest.mark.parametrize("dataset", SPLITS)
def test_gpu_memory(race, dataset, backbone):
    for method in METHODS:
        cell = Heaviest(dataset, backbone, method)
        peaks = [cell.training(), cell.decoding()]
        for head in cell.model.heads:
            if method != "mapo" and getattr(head, "teacher_forcing", 1) < 1:
                head.teacher_forcing = 0  # such a step feeds the decoder its own symbols
                peaks.append(cell.training())
        assert race.note(f"GiB with {method}", max(peaks), most=LIMIT) <= LIMIT


def test_gpu_memory_without_pieces(race, monkeypatch):
    monkeypatch.setattr(base, "_LARGEST_PIECE", 2**60)
    peak = Heaviest("mathqa", "multi-ed", "mapo").training()
    assert race.note("GiB for Multi-E/D + MAPO on MathQA", peak) > LIMIT
