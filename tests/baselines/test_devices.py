"""The code that a GPU would run. Only the last test needs one."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mwpbaselines.devices import choose_device
from mwpbaselines.settings import DecodeSettings
from mwpbench import MwpbenchError, run_one


class OneDevice(TorchDispatchMode):
    """Fails where an operator is given tensors on two devices, as CUDA would."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tensors = [
            x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor) and x.dim()
        ]
        assert len({tensor.device for tensor in tensors}) <= 1, operator
        return operator(*args, **(kwargs or {}))


def test_a_training_step_stays_on_its_device_and_never_reads_a_value_back(build, name, method):
    """Tensors on the meta device have no values, so reading one back raises."""
    settings = {"backbone.teacher_forcing": float(method == "leap"), "backbone.mask_rate": 0.1}
    case = build(name, method, settings, dropout=0.5, device="meta")
    with OneDevice():
        case.method.loss(case.model, case.take([0, 1])[0], 0.0).backward()
    assert all(parameter.grad.is_meta for parameter in case.model.parameters())


def test_decoding_makes_its_tensors_where_the_model_is(build, name):
    case = build(name, "leap")
    memory, settings = case.model.eval()(case.take()[0]), DecodeSettings(3, 9)
    expected = case.model.decode(memory, settings)
    with torch.device("meta"), OneDevice():  # a tensor made with no device named lands apart
        decoded = case.model.decode(memory, settings)
    assert torch.equal(decoded.symbols, expected.symbols)


def test_cuda_is_never_replaced_by_the_cpu_silently(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(MwpbenchError, match="no usable GPU"):
        choose_device("cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_learns_and_repeats_itself(name, method, tmp_path):
    settings = {"backbone": name, "method": method, "device": "cuda"}
    first, second = (run_one(settings, out=tmp_path / out) for out in "ab")
    assert first["provenance"]["device"] == torch.cuda.get_device_name()
    assert first["metrics"] == second["metrics"]
    assert first["metrics"]["answer_accuracy"] > 0.3
