"""The code that a GPU would run. These tests need none: those that do are in test_gpu.py."""

import json

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mwpbaselines import devices
from mwpbaselines.devices import choose_device
from mwpbaselines.packing import pack, unpack
from mwpbaselines.settings.neural import DecodeSettings
from mwpbaselines.training.loop import restore_training, take_step, training_state
from mwpbench import MwpbenchError


class OneDevice(TorchDispatchMode):
    """Fails where an operator is given tensors on two devices, as CUDA would."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tensors = [
            x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor) and x.dim()
        ]
        assert len({tensor.device for tensor in tensors}) <= 1, operator
        return operator(*args, **(kwargs or {}))


def test_a_training_step_stays_on_its_device_and_never_reads_a_value_back(build, backbone, method):
    """Tensors on the meta device have no values, so reading one back raises."""
    settings = {"backbone.teacher_forcing": float(method == "leap"), "backbone.mask_rate": 0.1}
    case = build(backbone, method, settings, dropout=0.5, device="meta")
    with OneDevice():
        case.method.loss(case.model, case.take([0, 1])[0], 0.0).backward()
    assert all(parameter.grad.is_meta for parameter in case.model.parameters())


def test_decoding_makes_its_tensors_where_the_model_is(build, backbone):
    case = build(backbone, "leap")
    memory, settings = case.model.eval()(case.take()[0]), DecodeSettings(3, 9)
    expected = case.model.decode(memory, settings)
    with torch.device("meta"), OneDevice():  # a tensor solver with no device named lands apart
        decoded = case.model.decode(memory, settings)
    assert torch.equal(decoded.symbols, expected.symbols)


@pytest.mark.parametrize("backbone", ["seq2seq", "gts", "hms"])
def test_half_precision_is_close_to_single_and_skips_a_step_that_overflows(build, backbone):
    def gradients(fp16, scale=1.0):
        case = build(backbone, settings={"model.fp16": fp16})
        model = case.model.float().eval()
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        take_step(model, optimizer, model(case.take()[0]).states.sin().mean() * scale, 1e9)
        flat = torch.cat([p.grad.ravel() for p in model.encoder.parameters()])
        return flat / scale, model, optimizer

    single = gradients(False)[0]
    for scale in 1, 1e-4:  # without loss scaling, gradients this small would be lost
        assert 1e-5 < (gradients(True, scale)[0] - single).norm() / single.norm() < 0.02
    _, model, optimizer = gradients(True, 1e9)
    assert all(parameter.isfinite().all() for parameter in model.parameters())
    resumed = build(backbone, settings={"model.fp16": True}).model.float()
    restore_training(resumed, optimizer, unpack(pack(training_state(model, optimizer))))
    assert resumed.loss_scaler.get_scale() == 2**11


def test_cuda_is_never_replaced_by_the_cpu_silently(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(MwpbenchError, match="no usable GPU"):
        choose_device("cuda")


CUDA_13, CUDA_12_6 = "sm_75 sm_80 sm_90 sm_120 compute_120", "sm_50 sm_60 sm_70 sm_80 sm_90"


@pytest.fixture
def pretend(monkeypatch):
    """A build of torch for these architectures, and a GPU of this capability, if any."""

    def install(architectures, capability=None, failure=None):
        def try_kernels():
            if failure:
                raise RuntimeError(failure)

        monkeypatch.setattr(torch._C, "_cuda_getArchFlags", lambda: architectures, raising=False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(capability))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda *_: "Card")
        monkeypatch.setattr(devices, "_try_kernels", try_kernels)

    return install


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ((CUDA_13, (7, 0)), r"(?s)no kernels for the Card \(sm_70\).*torch<2.15.*cu126"),
        ((CUDA_12_6, (12, 0)), "no kernels"),
        ((CUDA_12_6, (7, 0), "cuDNN error: no engine\nmore"), "fails on the Card: cuDNN"),
        ((CUDA_12_6, (7, 0), "CUDA error: out of memory"), "is full"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_an_error_even_under_auto(pretend, machine, message):
    pretend(*machine)
    with pytest.raises(MwpbenchError, match=message):
        choose_device("auto")
    assert choose_device("cpu").type == "cpu"


@pytest.mark.parametrize("machine", [(CUDA_12_6, (7, 0)), (CUDA_12_6, (8, 9)), (CUDA_13, (13, 0))])
def test_a_gpu_that_it_can_use(pretend, machine):
    pretend(*machine)
    assert choose_device("auto").type == "cuda"


@pytest.mark.parametrize(("build", "fit"), [(CUDA_13, False), (None, False), (CUDA_12_6, True)])
def test_doctor_on_a_login_node_without_a_gpu(pretend, cli, monkeypatch, tmp_path, build, fit):
    pretend(build)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cli("doctor")[0] == 0
    finding = json.loads(cli("doctor", "--cluster", "v100", "--json")[1])[-1]
    assert (finding["verdict"] == "ok", "cu126" not in finding["detail"]) == (fit, fit)
