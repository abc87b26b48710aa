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
    """`auto` takes the CPU only if torch sees no GPU, never because the GPU fails."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise _unfit("finds no usable GPU")
    # cuBLAS repeats itself only if this is set before its first use.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with warnings.catch_warnings(action="ignore"):  # torch's own advice is buried in one
        capability, name = torch.cuda.get_device_capability(), torch.cuda.get_device_name()
        if not _has_kernels_for(capability):
            raise _unfit(f"has no kernels for the {name} (sm_{capability[0]}{capability[1]})")
        try:
            _try_kernels()
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            if "out of memory" in cause:
                raise MwpbenchError(f"the {name} is full: {cause}") from None
            raise _unfit(f"fails on the {name}: {cause}") from None
    return torch.device("cuda")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def examine(gpus_here: Sequence[str], wanted: str) -> str:
    """For `mwpbench doctor`. A login node has no GPU to try, so there the build is looked at."""
    if gpus_here:
        return f"{torch.__version__} runs on the {device_name(choose_device('cuda'))}"
    if wanted and not _architectures():
        raise _unfit("is a CPU build, and the cluster has GPUs")
    if "v100" in wanted.lower() and not _has_kernels_for(_VOLTA):
        raise _unfit("has no kernels for a V100 (sm_70)")
    return f"{torch.__version__}, built for {', '.join(_architectures()) or 'the CPU'}"


def _architectures() -> list[str]:
    """`torch.cuda.get_arch_list` is empty on a machine without a GPU."""
    flags = getattr(torch._C, "_cuda_getArchFlags", str)()
    return (flags or "").split()


def _has_kernels_for(capability: tuple[int, int]) -> bool:
    """Machine code runs within its major version, and PTX on anything later."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(_architectures()))
    return bool(torch.version.hip) or any(
        (int(major), int(minor)) <= capability
        and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in built
    )


def _try_kernels() -> None:
    """One each of torch's own, of cuBLAS and of cuDNN. None draws a random number."""
    ones = torch.ones(1, 2, 2, device="cuda")
    torch.nn.functional.conv1d(ones @ (ones + 1), ones).sum().item()


def _unfit(trouble: str) -> MwpbenchError:
    return MwpbenchError(
        f"torch {torch.__version__} {trouble}. Install a CUDA build that suits it, or pass "
        f"device=cpu. Builds for CUDA 13, the default, do not run on a V100; for that one:\n"
        f"{_FOR_A_V100}"
    )
