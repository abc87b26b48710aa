"""Setting up the process for a run or a stage: threads, seeds and memory."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from mwpbaselines.devices import choose_device
from mwpbench import RunContext


def keep_freed_memory() -> None:
    """Make glibc reuse freed memory, so that the system need not zero it again at every step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 256 * 2**20)
        libc.mallopt(mmap_threshold, 32 * 2**20)


def flushes_denormals() -> bool:
    """Whether this thread rounds denormal floats to zero. torch has a setter, but no getter."""
    return not torch.tensor(1e-30, dtype=torch.float32, device="cpu") * 1e-10


@contextmanager
def reproducible(seed: int, threads: int, device: torch.device) -> Iterator[None]:
    """Set torch's seed, threads and deterministic mode, and restore them on exit. It may nest."""
    on_gpu = device.type == "cuda"
    threads_before, flushed_before = torch.get_num_threads(), flushes_denormals()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed weights and moments would otherwise slow a CPU down
    # The CPU kernels used here repeat exactly as they are.
    kernels = _exact_gpu_kernels() if on_gpu else nullcontext()
    try:
        with kernels, torch.random.fork_rng([device] if on_gpu else []):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(flushed_before)
        torch.set_num_threads(threads_before)


@contextmanager
def _exact_gpu_kernels() -> Iterator[None]:
    """Use kernels that repeat exactly, and that keep all of float32's precision.

    On an A100 or a newer GPU, cuDNN would otherwise round its products to TF32's 10 bits.
    """
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    allowed_tf32 = torch.backends.cudnn.allow_tf32
    if not was_deterministic:
        torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = allowed_tf32
        if not was_deterministic:
            torch.use_deterministic_algorithms(False)


@contextmanager
def set_up(context: RunContext) -> Iterator[torch.device]:
    """Prepare the process for training or a stage: memory, threads and seed. Yield the device."""
    keep_freed_memory()
    device = choose_device(context.device)
    with reproducible(context.seed, context.threads, device):
        yield device
