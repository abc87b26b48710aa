"""Compiled loops for the CPU, in place of chains of tensor operations. The others import numba."""

import torch
from torch import Tensor

MIN_WIDTH = 128  # a narrower model trains too briefly to repay the compiling


def suits(states: Tensor) -> bool:
    """The loops are in single precision, and use one thread."""
    plain = states.is_cpu and states.dtype == torch.float32
    return plain and states.shape[-1] >= MIN_WIDTH and torch.get_num_threads() == 1
