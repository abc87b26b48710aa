"""Large matrix products in bfloat16, on a CPU that has instructions for it.

Weights, activations and gradients stay float32. `torch.autocast` would lower those too, and the
compiled loops take float32 alone.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor

from mwpbaselines.devices import cpu_has_bf16
from mwpbench import MwpbenchError

# Below these, rounding the factors and compiling a kernel for their shape cost more than they save.
_LEAST_SIDE = 32
_LEAST_MULTIPLICATIONS = 20_000_000


@contextmanager
def bf16_products(device: torch.device) -> Iterator[None]:
    """Round the factors and results of this process's large products, forward and backward."""
    if device.type != "cpu" or not cpu_has_bf16():
        raise MwpbenchError(
            "train.bf16 needs device=cpu and a processor with AVX-512's bfloat16 instructions"
        )
    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings(action="ignore"):  # that torch's kernels are replaced
            for name in "mm", "bmm", "addmm", "baddbmm":
                library.impl(name, partial(_product, getattr(torch, name)), "CPU")
        yield
    finally:
        del library  # which puts torch's kernels back


def _product(multiply: Callable[..., Tensor], *operands: Tensor, **scales: float) -> Tensor:
    """Stand in for `multiply`, whose own kernel is still reached by giving it an `out`."""
    *added, left, right = operands
    if scales or not _pays(left, right):
        return multiply(*operands, **scales, out=left.new_empty(0))
    left, right = left.bfloat16(), right.bfloat16()
    plain = torch.mm if left.dim() == 2 else torch.bmm
    result = plain(left, right, out=left.new_empty(0)).float()
    return result.add_(*added) if added else result


def _pays(left: Tensor, right: Tensor) -> bool:
    columns = right.shape[-1]
    return (
        left.numel() * columns >= _LEAST_MULTIPLICATIONS
        and min(*left.shape[-2:], columns) >= _LEAST_SIDE
        and left.dtype == torch.float32
    )
