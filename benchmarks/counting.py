"""What a step needs and what it does: arithmetic, operator calls, and time outside torch."""

import time
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence
from torch.profiler import profile
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_SIDE = 1024
_RESERVE = 16  # floats that cuDNN keeps for each output of two layers, at a generous guess
_PRODUCTS = {"mm", "bmm", "mv", "addmm", "baddbmm", "addmv"}


class Counter(TorchDispatchMode):
    """Counts operator calls, views included, and the FLOP of matrix products."""

    calls = flop = 0

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operator(*args, **(kwargs or {}))
        self.calls += 1
        if operator.overloadpacket.__name__.rstrip("_") in _PRODUCTS:
            self.flop += 2 * result.numel() * args[-2].shape[-1]
        return result


class PeakMemory(TorchDispatchMode):
    """Follows the bytes of the tensors that are made on the meta device, while they live."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.peak = self._now = 0
        self._live: set[int] = set()

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operator(*args, **(kwargs or {}))
        inputs = {id(x.untyped_storage()) for x in tree_leaves(args) if isinstance(x, Tensor)}
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor) and tensor.is_meta:
                storage = tensor.untyped_storage()
                if id(storage) not in self._live and id(storage) not in inputs:
                    self._live.add(id(storage))
                    self._now += storage.nbytes()
                    weakref.finalize(storage, self._free, id(storage), storage.nbytes())
        self.peak = max(self.peak, self._now)
        return result

    def _free(self, key: int, size: int) -> None:
        self._live.remove(key)
        self._now -= size


def matmul() -> float:
    """Compute a few large products, which run at the processor's peak, and return their FLOP."""
    square, result, times = torch.ones(_SIDE, _SIDE), torch.empty(_SIDE, _SIDE), 10
    for _ in range(times):
        torch.mm(square, square, out=result)
    return 2 * _SIDE**3 * times


def share_outside_torch(work: Callable[[], object]) -> float:
    """Measure the share of time outside torch's operators, the profiler's overhead included."""

    def is_outermost(event: Any) -> bool:
        while event := event.cpu_parent:
            if event.name.startswith("aten::"):
                return False
        return True

    with profile() as seen:
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
    operators = [event for event in seen.events() or () if event.name.startswith("aten::")]
    return 1 - sum(e.cpu_time_total for e in operators if is_outermost(e)) / 1e6 / seconds


class _OneCall(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *shapes: tuple[int, ...]) -> tuple[Tensor, ...]:
        ctx.shape = x.shape
        ctx.save_for_backward(x, x.new_empty(_RESERVE, *shapes[0]))
        return tuple(map(x.new_empty, shapes))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return grads[0].new_empty(ctx.shape), None, None


def as_on_cudnn(rnn: Any) -> None:
    """Make a bidirectional GRU or LSTM on the meta device one call each way, as it is on a GPU."""

    def forward(x: PackedSequence) -> tuple[PackedSequence, Any]:
        outputs = len(x.data), 2 * rnn.hidden_size
        finals = 2 * rnn.num_layers, int(x.batch_sizes[0]), rnn.hidden_size
        data, final = _OneCall.apply(x.data, outputs, finals)
        return PackedSequence(data, x.batch_sizes), final if rnn.mode == "GRU" else (final, final)

    rnn.forward = forward
