"""tanh, the gated unit and dropout, which on a CPU are faster than PyTorch's."""

import math

import torch
from torch import Tensor, nn

from mwpbaselines.kernels import fused

_LEVELS = 2**16
_MIN_FUSED = 2**15  # elements; a narrow model has a few wide tensors, but none so large


def tanh(x: Tensor) -> Tensor:
    """Compute tanh. On a CPU, going through the sigmoid is several times as fast as torch's."""
    return torch.sigmoid(x * 2) * 2 - 1 if x.is_cpu else torch.tanh(x)


def gated(x: Tensor) -> Tensor:
    """Multiply the tanh of the first half of each row [R, 2h] by the sigmoid of the second."""
    if fused.applies_to(x, parts=2):
        from mwpbaselines.kernels.fused.elementwise import Gated

        return Gated.apply(x)
    value, gate = x.chunk(2, -1)
    return tanh(value) * torch.sigmoid(gate)


class Dropout(nn.Module):
    """`nn.Dropout`, but on a CPU one random number decides four elements, or a whole tensor."""

    def __init__(self, rate: float, *, rescale: bool = True) -> None:
        super().__init__()
        self.rate = rate
        self.rescale = rescale

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if not x.is_cpu:
            x = nn.functional.dropout(x, self.rate)
            return x if self.rescale else x * (1 - self.rate)
        if x.numel() >= _MIN_FUSED and fused.applies_to(x):
            from mwpbaselines.kernels.fused.elementwise import Dropped

            key = int(torch.randint(2**63 - 1, ()))
            return Dropped.apply(x, key, self.rate, 1 / (1 - self.rate) if self.rescale else 1)
        dropped = round(self.rate * _LEVELS)
        bits = torch.empty(math.ceil(x.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape).to(x.dtype)
        # Clamping whole numbers to [0, 1] compares them without a slow boolean tensor.
        keep = draws.add_(_LEVELS // 2 + 1 - dropped).clamp_(0, 1)
        return x * (keep.mul_(_LEVELS / (_LEVELS - dropped)) if self.rescale else keep)
