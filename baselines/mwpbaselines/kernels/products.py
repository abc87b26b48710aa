"""Large matrix products in bfloat16, on a CPU that has instructions for it.

Weights, activations and gradients stay float32. `torch.autocast` would lower those too, and the
compiled loops take float32 alone.

oneDNN compiles a kernel for each shape of product, and keeps it, at half a MiB. Every batch has
another number of tokens, so the factors are padded with zeros to a few shapes that recur.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor

from mwpbaselines.devices import cpu_has_bf16
from mwpbench import MwpbenchError

# Below these, rounding the factors and calling oneDNN cost more than they save.
_LEAST_SIDE = 24
_LEAST_MULTIPLICATIONS = 3_000_000
_LEAST_STEP = 16  # between two padded sizes
_LEADING_BITS = 2  # that a padded size may have, which leaves two sizes to each doubling


def uses_bf16(wanted: bool | None, device: torch.device) -> bool:
    """Resolve `train.bf16`, which by default leaves the choice to the machine."""
    is_possible = device.type == "cpu" and cpu_has_bf16()
    if wanted and not is_possible:
        raise MwpbenchError(
            "train.bf16 needs device=cpu and a processor with AVX-512's bfloat16 instructions"
        )
    return is_possible if wanted is None else wanted


@contextmanager
def bf16_products() -> Iterator[None]:
    """Round the factors and results of this process's large products, forward and backward."""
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
    rows, inner = left.shape[-2:]
    columns = right.shape[-1]
    pays = (
        left.numel() * columns >= _LEAST_MULTIPLICATIONS
        and rows * inner * columns >= _LEAST_MULTIPLICATIONS // 2  # in each of a batch's products
        and min(rows, inner, columns) >= _LEAST_SIDE
        and left.dtype == right.dtype == torch.float32
    )
    # Padding would hide a mismatch, so torch's own kernel is left to refuse one.
    if scales or not pays or inner != right.shape[-2]:
        return multiply(*operands, **scales, out=left.new_empty(0))
    left = _rounded(left)
    plain = torch.mm if left.dim() == 2 else torch.bmm
    padded = plain(left, _rounded(right), out=left.new_empty(0))
    result = padded[..., :rows, :columns].float()
    return result.add_(*added) if added else result


def _rounded(factor: Tensor) -> Tensor:
    """Copy a matrix, or a batch of them, into bfloat16, and pad it with zeros."""
    *batch, rows, columns = factor.shape
    padded_rows = _padded(rows)
    padded_columns = _padded(columns)
    if (rows, columns) == (padded_rows, padded_columns):
        return factor.bfloat16()
    if factor.stride(-1) > 1 and factor.stride(-2) == 1:  # a copy that transposes is slow
        return _rounded(factor.mT).mT
    copy = factor.new_empty(*batch, padded_rows, padded_columns, dtype=torch.bfloat16)
    copy[..., :rows, :columns] = factor
    if rows < padded_rows:
        copy[..., rows:, :].zero_()
    if columns < padded_columns:
        copy[..., columns:].zero_()
    return copy


@cache
def _padded(size: int) -> int:
    """Round a size up to one of 32, 48, 64, 96, 128, 192, 256, 384, …"""
    step = max(_LEAST_STEP, 2 ** (size.bit_length() - _LEADING_BITS))
    return -(-size // step) * step
