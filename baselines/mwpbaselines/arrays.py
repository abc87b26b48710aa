"""NumPy arrays, and handing them to torch."""

from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array: TypeAlias = NDArray[Any]


def on_device(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)


def length_mask(lengths: Array, width: int) -> Array:
    """Make a mask [len(lengths), width] that is true in the first `lengths` places of each row."""
    return np.arange(width) < lengths[:, None]
