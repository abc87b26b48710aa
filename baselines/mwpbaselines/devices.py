"""Choosing the device, and finding out early when this build of torch cannot use the GPU."""

import os
import re
import warnings
from collections.abc import Sequence

import torch

from mwpbench import MwpbenchError

_VOLTA = (7, 0)
_FOR_A_V100 = (
    'pip uninstall -y torch && pip install "torch<2.15" '
    "--index-url https://download.pytorch.org/whl/cu126"
)


def choose_device(wanted: str) -> torch.device:
    """Resolve `cpu`, `cuda` or `auto`. An unusable GPU is an error even under `auto`."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise _wrong_build("finds no usable GPU")
    # cuBLAS repeats itself only if this is set before its first use.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with warnings.catch_warnings(action="ignore"):  # torch's own advice is buried in one
        capability, name = torch.cuda.get_device_capability(), torch.cuda.get_device_name()
        if not _has_kernels_for(capability):
            raise _wrong_build(f"has no kernels for the {name} (sm_{capability[0]}{capability[1]})")
        try:
            _try_kernels()
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            if "out of memory" in cause:
                raise MwpbenchError(f"the {name} is full: {cause}") from None
            raise _wrong_build(f"fails on the {name}: {cause}") from None
    return torch.device("cuda")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def restart_cudnn_dropout(device: torch.device) -> None:
    """Make the next dropout between recurrent layers follow from torch's random state alone.

    cuDNN draws it from a state of its own, which cannot be saved. It takes a new one whenever
    torch's is set, so a step that is resumed or computed again gets the same masks.
    """
    if device.type == "cuda":
        torch.cuda.set_rng_state(torch.cuda.get_rng_state())


def examine(gpus_here: Sequence[str], wanted: str) -> str:
    """Check torch for `mwpbench doctor`: on a local GPU, or else against the `wanted` GPU type."""
    if gpus_here:
        return f"{torch.__version__} runs on the {device_name(choose_device('cuda'))}"
    if wanted and not _architectures():
        raise _wrong_build("is a CPU build, and the cluster has GPUs")
    if "v100" in wanted.lower() and not _has_kernels_for(_VOLTA):
        raise _wrong_build("has no kernels for a V100 (sm_70)")
    return f"{torch.__version__}, built for {', '.join(_architectures()) or 'the CPU'}"


def _architectures() -> list[str]:
    """List the GPU architectures of this build. Unlike `get_arch_list`, it needs no GPU."""
    flags = getattr(torch._C, "_cuda_getArchFlags", str)()
    return (flags or "").split()


def _has_kernels_for(capability: tuple[int, int]) -> bool:
    """Whether this build runs on a GPU: `sm` code needs its major version, `compute` any later."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(_architectures()))
    return bool(torch.version.hip) or any(
        (int(major), int(minor)) <= capability
        and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in built
    )


def _try_kernels() -> None:
    """Take a step forward and back through torch's, cuBLAS's and cuDNN's kernels, with no RNG."""
    ones = torch.ones(2, 2, 2, device="cuda", requires_grad=True)
    with torch.enable_grad():
        outer = torch.bmm(ones[..., :1], ones[:, :1])  # torch may compile a kernel for this shape
        torch.nn.functional.conv1d(outer @ (ones + 1), ones).sum().backward()
    torch.cuda.synchronize()


def _wrong_build(trouble: str) -> MwpbenchError:
    return MwpbenchError(
        f"torch {torch.__version__} {trouble}. Install a CUDA build that suits it, or pass "
        f"device=cpu. Builds for CUDA 13, the default, do not run on a V100; for that one:\n"
        f"{_FOR_A_V100}"
    )


def cpu_has_bf16() -> bool:
    """Whether the processor has instructions for bfloat16, which make large products faster."""
    return bool(torch.cpu._is_avx512_bf16_supported())
