"""A model spread over GPUs. Most of these tests pretend to have GPUs, and so run anywhere."""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import perword as pw
from perword.models import language_model, placement

TEXTS = ["The old man the boats at night, and the young man the sails. " * 4, "The old dogs bark."]
OWN = ["gpt2", "gpt-neo", "gpt-j", "neox", "opt", "opt-350m", "llama", "mistral"]
DISTRIBUTIONS = ["surprisal", "entropy", "renyi=entropy(alpha=0.5)"]
ATTENTION = [
    f"{name}_{weighting}_{layer}={call}weighting={weighting}, layer={layer})"
    for name, call in [("h", "attention_entropy("), ("d", "attention_distance(metric=earth_mover,")]
    for weighting in ("raw", "norm", "residual")
    for layer in (0, 1)
]
TOO_LITTLE = {"gpt2": 130_000, "gemma2": 85_000, "bert": 100_000}  # bytes, for the whole model
CPU = torch.device("cpu")


class PretendGpus(TorchFunctionMode):
    """Computes on the processor, but keeps track of devices and refuses what CUDA would."""

    def __init__(self):
        super().__init__()
        self.multiplied_on = set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = function.__name__
        tensors = [leaf for leaf in tree_leaves([args, kwargs]) if isinstance(leaf, torch.Tensor)]
        places = [getattr(tensor.untyped_storage(), "pretends", CPU) for tensor in tensors]
        if name in ("device", "_parse_to") and args and isinstance(args[0], int):
            return function(f"cuda:{args[0]}", *args[1:], **kwargs)
        if name == "__get__":
            name = function.__self__.__name__
            if places[0] != CPU and name in ("device", "is_cpu", "is_cuda"):
                return {"device": places[0], "is_cpu": False, "is_cuda": True}[name]
        if name in ("numpy", "__array__") and places[0] != CPU:
            raise TypeError(f"Cannot convert a tensor on {places[0]} to numpy.")
        target = CPU if name == "cpu" else kwargs.get("device")
        if name == "to" and isinstance(args[1:2] and args[1], str | int | torch.device):
            target = args[1]
            args = args if str(target) == "meta" else (args[0], "cpu", *args[2:])
        if target is not None:
            target = torch.device("cuda", target) if isinstance(target, int) else target
            target = torch.device("cuda:0" if str(target) == "cuda" else target)
            if kwargs.get("device") is not None and target.type == "cuda":
                kwargs["device"] = CPU
            if name in ("to", "cpu") and target != places[0]:
                args = (args[0].clone(), *args[1:])
        elif name in ("copy_", "__set__", "_has_compatible_shallow_copy_type"):
            target = places[0]
        else:
            target = self._common(name, tensors, places)
        if name == "linear":
            self.multiplied_on.add(target)
        result = function(*args, **kwargs)
        for leaf in tree_leaves(result):
            if isinstance(leaf, torch.Tensor):
                leaf.untyped_storage().pretends = target
        return result

    @staticmethod
    def _common(name, tensors, places):
        # Single numbers and indices may stay on the processor.
        indexing = name in ("__getitem__", "__setitem__")
        found = {
            place
            for i, (tensor, place) in enumerate(zip(tensors, places, strict=True))
            if place != CPU or not (tensor.ndim == 0 or (indexing and i and _is_index(tensor)))
        }
        if len(found) > 1:
            raise RuntimeError(f"{name} was given tensors on {found}.")
        return found.pop() if found else CPU


def _is_index(tensor):
    return tensor.dtype in (torch.int64, torch.bool)


@pytest.fixture
def free_bytes(monkeypatch):
    """Set the memory that each GPU has free."""

    def set_free(*sizes):
        def free_and_total(gpu):
            return sizes[gpu if isinstance(gpu, int) else gpu.index], 8 * 2**30

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(sizes))
        monkeypatch.setattr(torch.cuda, "mem_get_info", free_and_total)
        # A pretence holds only in the thread that makes it.
        monkeypatch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")
        language_model._reader.cache_clear()

    yield set_free
    language_model._reader.cache_clear()


def values(folder, asked, device):
    return pw.score(TEXTS, folder, asked, device=device, cache=False)[:, 3:].to_numpy()


def test_pretended_gpus_refuse_mixed_devices():
    with PretendGpus():
        first, second = (torch.ones(2, device=f"cuda:{index}") for index in (0, 1))
        assert (first.to(second.device) + second).cpu().numpy().tolist() == [2, 2]
        for other in (second, torch.ones(2)):
            with pytest.raises(RuntimeError, match="given tensors on"):
                first * 2 + other


@pytest.mark.parametrize("family", OWN)
def test_every_predictor_survives_a_gpu_for_each_block(family, tiny, free_bytes, monkeypatch):
    expected = values(tiny(family), [*DISTRIBUTIONS, *ATTENTION], "cpu")
    free_bytes(1, 1, 1)
    monkeypatch.setattr(placement, "in_turn", lambda name, sizes, gpus: gpus)
    with PretendGpus() as gpus:
        found = values(tiny(family), [*DISTRIBUTIONS, *ATTENTION], "cuda")
    assert len(gpus.multiplied_on) == 3
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("free", "device", "used"),
    [
        ([10**6, 10**6], "cuda", [0]),
        ([10**6, 10**6], "cuda:1", [1]),
        ([TOO_LITTLE["gpt2"], 10**6, 10**6], "cuda", [0, 1]),
        ([TOO_LITTLE["gpt2"], 10**6, 10**6], "cuda:0,cuda:2", [0, 2]),
    ],
)
def test_a_model_takes_no_more_gpus_than_it_needs(free, device, used, tiny, free_bytes):
    expected = values(tiny("gpt2"), DISTRIBUTIONS, "cpu")
    free_bytes(*free)
    with PretendGpus() as gpus:
        found = values(tiny("gpt2"), DISTRIBUTIONS, device)
    assert sorted(gpu.index for gpu in gpus.multiplied_on) == used
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", ["gpt2", "gemma2"])
def test_a_model_too_large_for_all_gpus_is_refused(family, tiny, free_bytes):
    free_bytes(30_000, 30_000)
    with PretendGpus(), pytest.raises(pw.PerwordError, match=r"does not fit.* the 2 GPUs"):
        values(tiny(family), DISTRIBUTIONS, "cuda")


@pytest.mark.parametrize(("weight_bytes", "needed"), [(4, 4), (2, 2)])
def test_opt_66b_fits_the_documented_gpus(weight_bytes, needed, free_bytes):
    free_bytes(*[79 * 2**30] * 8)
    sizes = [12 * 9216**2 * weight_bytes] * 64 + [50_272 * 9216 * 4]
    gpus = placement.in_turn("opt-66b", sizes, [torch.device("cuda", i) for i in range(8)])
    indices = [gpu.index for gpu in gpus]
    assert indices == sorted(indices)
    assert set(indices) == set(range(needed))


@pytest.mark.parametrize(("family", "used"), [("gemma2", 2), ("bert", 1)])
def test_other_causal_networks_are_spread_and_masked_ones_are_not(family, used, tiny, free_bytes):
    expected = values(tiny(family), DISTRIBUTIONS, "cpu")
    free_bytes(TOO_LITTLE[family], 10**6)
    with PretendGpus() as gpus:
        found = values(tiny(family), DISTRIBUTIONS, "cuda")
    assert len(gpus.multiplied_on) == used
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
@pytest.mark.parametrize("family", ["gpt2", "gemma2"])
def test_two_real_gpus_give_the_processors_values(family, tiny, free_bytes, caplog):
    asked = DISTRIBUTIONS + ATTENTION * (family in OWN)
    expected = values(tiny(family), asked, "cpu")
    free_bytes(TOO_LITTLE[family], 10**9)
    assert values(tiny(family), asked, "cuda") == pytest.approx(expected, abs=1e-3)
    assert "spread over 2 GPUs" in caplog.text


def test_only_gpus_can_be_listed(tiny):
    with pytest.raises(pw.PerwordError, match="cuda:0,cuda:1"):
        values(tiny("gpt2"), DISTRIBUTIONS, "cpu,cpu")
