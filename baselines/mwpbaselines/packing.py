"""Serialising checkpoints: nested tensors, arrays and JSON values as bytes, without pickle."""

import json
from typing import Any

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from mwpbench import MwpbenchError

_FORMAT = 1
_OUTLINE = "outline"


def pack(state: Any) -> bytes:
    """Serialise `state`, whose keys must be strings. Tuples become lists, and tensors CPU ones."""
    tensors: dict[str, Tensor] = {}

    def stored(value: Tensor | np.ndarray[Any, Any]) -> dict[str, str]:
        kind, name = "tensor" if isinstance(value, Tensor) else "array", str(len(tensors))
        # A copy, as safetensors refuses tensors that share memory.
        tensors[name] = torch.as_tensor(value).detach().to("cpu", copy=True).contiguous()
        return {f"${kind}": name}

    outline = json.dumps({"format": _FORMAT, "state": state}, default=stored).encode()
    return save({**tensors, _OUTLINE: torch.frombuffer(bytearray(outline), dtype=torch.uint8)})


def unpack(content: bytes) -> Any:
    """Rebuild the state that `pack` serialised."""
    tensors = load(content)

    def restored(entry: dict[str, Any]) -> Any:
        if "$tensor" in entry:
            return tensors[entry["$tensor"]]
        return tensors[entry["$array"]].numpy() if "$array" in entry else entry

    outline = json.loads(tensors[_OUTLINE].numpy().tobytes(), object_hook=restored)
    if outline["format"] > _FORMAT:
        raise MwpbenchError(f"a checkpoint has format {outline['format']}: upgrade mwpbench")
    return outline["state"]
