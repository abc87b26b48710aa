"""A bidirectional recurrent encoder, run by cuDNN on a GPU and by faster loops on a CPU."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from mwpbaselines.arrays import Array, length_mask, on_device
from mwpbaselines.kernels import fused
from mwpbaselines.kernels.elementwise import Dropout
from mwpbaselines.kernels.scan import GruScan, LstmScan

_PARAMETERS = "weight_ih", "weight_hh", "bias_ih", "bias_hh"


@dataclass(frozen=True)
class _Packing:
    """A batch's N real tokens, laid out step by step with the longest sequence first."""

    sizes: list[int]  # how many sequences each step has
    source: Tensor  # [N] each token's place in the flattened batch
    mirror: Tensor  # [N] the token that the backward direction reads when the other reads this one
    ranks: Tensor  # [B] each sequence's place within a step
    last: Tensor  # [B] each sequence's last token


class BiRecurrent(nn.Module):
    """Runs a GRU or LSTM over the real tokens. Its two directions are summed, unless `joined`."""

    def __init__(self, rnn: nn.RNNBase, dropout: float, *, joined: bool, fp16: bool) -> None:
        super().__init__()
        self.rnn, self.dropout, self.joined, self.fp16 = rnn, Dropout(dropout), joined, fp16

    def forward(
        self, words: Tensor, lengths: Array, mirror: Array | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """Encode [B, n, e] as outputs [B, n, h] and final states (and cells) [layers, B, h].

        `mirror` [B, n] lists the positions as the backward direction is to read them, if that is
        not from last to first. It must be its own inverse.
        """
        problems, width, _ = words.shape
        at_once = mirror is None and self._prefers_torch(words)
        run = self._run_torch if at_once else self._run_by_layer
        if mirror is None:
            mirror = lengths[:, None] - 1 - np.arange(width)
        packing = _pack(lengths, mirror, words.device)
        x, finals = run(words.flatten(0, 1).index_select(0, packing.source), packing)
        outputs = x.new_zeros(problems * width, x.shape[1]).index_copy_(0, packing.source, x)
        return outputs.view(problems, width, -1), finals

    def _prefers_torch(self, x: Tensor) -> bool:
        return self.fp16 or not x.is_cpu

    def _precision(self, x: Tensor) -> AbstractContextManager[Any]:
        return torch.autocast(x.device.type, torch.float16) if self.fp16 else nullcontext()

    def _run_torch(self, x: Tensor, packing: _Packing) -> tuple[Tensor, list[Tensor]]:
        """Run the packed tokens through PyTorch's layer, which on CUDA is cuDNN's."""
        with self._precision(x):
            packed, final = self.rnn(PackedSequence(self.dropout(x), torch.tensor(packing.sizes)))
        finals = [part.to(x.dtype) for part in (final if isinstance(final, tuple) else [final])]
        outputs = self._merged(*packed.data.to(x.dtype).chunk(2, -1))
        finals = [self._merged(x[::2], x[1::2]).index_select(1, packing.ranks) for x in finals]
        return outputs, finals

    def _run_by_layer(self, x: Tensor, packing: _Packing) -> tuple[Tensor, list[Tensor]]:
        """Compute the same a layer at a time, which is faster on a CPU and allows any `mirror`."""
        finals = []
        for layer in range(self.rnn.num_layers):
            x = self.dropout(x)
            both_ways = torch.stack([x, x.index_select(0, packing.mirror)])
            states = self._layer(both_ways, layer, packing)
            finals.append([self._merged(*x.index_select(1, packing.last)) for x in states])
            forwards, backwards = states[0].unbind()
            backwards = backwards.index_select(0, packing.mirror)
            if layer < self.rnn.num_layers - 1:
                x = torch.cat([forwards, backwards], -1)
        return self._merged(forwards, backwards), [*map(torch.stack, zip(*finals, strict=True))]

    def _layer(self, x: Tensor, layer: int, packing: _Packing) -> tuple[Tensor, ...]:
        """Run one layer on each direction's inputs [2, N, ·]. Return its states (and cells)."""
        parameters = [self._both_directions(name, layer) for name in _PARAMETERS]
        if isinstance(self.rnn, nn.GRU) and self._prefers_torch(x):
            sizes = torch.tensor(packing.sizes)
            start = x.new_zeros(1, packing.sizes[0], self.rnn.hidden_size)
            # It has biases, one layer, no dropout, perhaps a backward pass, and one direction.
            flags = True, 1, 0.0, torch.is_grad_enabled(), False
            with self._precision(x), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "RNN module weights")  # cuDNN copies them
                sides = zip(x, *parameters, strict=True)
                states = [torch.gru(side, sizes, start, rest, *flags)[0] for side, *rest in sides]
            return (torch.stack(states).to(x.dtype),)
        input_weight, weight, input_bias, bias = parameters
        if isinstance(self.rnn, nn.GRU) and fused.applies_to(weight):
            from mwpbaselines.kernels.fused.gru import FusedGru

            outputs = FusedGru.apply(packing.sizes, x, *parameters)
            return (outputs,)
        scan: Any = LstmScan if isinstance(self.rnn, nn.LSTM) else GruScan
        inputs = torch.baddbmm(input_bias[:, None], x, input_weight.transpose(1, 2))
        return scan.apply(inputs, weight, bias[:, None], packing.sizes)

    def _merged(self, forwards: Tensor, backwards: Tensor) -> Tensor:
        return torch.cat([forwards, backwards], -1) if self.joined else forwards + backwards

    def _both_directions(self, name: str, layer: int) -> Tensor:
        return torch.stack([getattr(self.rnn, f"{name}_l{layer}{end}") for end in ("", "_reverse")])


def _pack(lengths: Array, mirror: Array, device: torch.device) -> _Packing:
    """Plan the packing on the host, as PyTorch's unpacking would read its order from the GPU."""
    order = np.argsort(-lengths, kind="stable")
    ranks = np.argsort(order)
    real = length_mask(lengths[order], int(lengths.max())).T
    step, rank = np.nonzero(real)
    sizes = real.sum(1)
    starts = np.cumsum(sizes) - sizes
    source = order[rank] * mirror.shape[1] + step
    arrays = source, starts[mirror[order[rank], step]] + rank, ranks, starts[lengths - 1] + ranks
    return _Packing(sizes.tolist(), *(on_device(array, device) for array in arrays))
