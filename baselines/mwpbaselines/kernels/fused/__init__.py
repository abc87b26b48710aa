"""numba loops that replace chains of tensor operations. They are imported only when used."""

import torch
from torch import Tensor

MIN_WIDTH = 128  # a narrower model trains too briefly to repay the compiling


def applies_to(states: Tensor, parts: int = 1) -> bool:
    """Whether to use the loops: for wide enough float32 tensors, on one CPU thread.

    `parts` is how many vectors each row holds side by side.
    """
    plain = states.is_cpu and states.dtype == torch.float32
    return plain and states.shape[-1] >= parts * MIN_WIDTH and torch.get_num_threads() == 1
