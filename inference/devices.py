"""Where the networks run, and at what precision."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from av.codec.hwaccel import HWAccel

_chosen: list[torch.device] = []  # for the whole process, so that its threads agree


def best_device() -> torch.device:
    return _chosen[-1] if _chosen else torch.device("cpu" if why_no_gpu() else "cuda")


@cache
def why_no_gpu() -> str:
    """Nothing, if this build of PyTorch can run on the first visible card."""
    if not torch.version.cuda:
        return f"PyTorch {torch.__version__} was built without CUDA. Install its CUDA build."
    if not torch.cuda.is_available():
        return f"PyTorch finds no card with a driver for CUDA {torch.version.cuda}. Update the NVIDIA driver."
    major, minor = torch.cuda.get_device_capability()
    oldest = min(int(re.sub(r"\D", "", name)) for name in torch.cuda.get_arch_list())
    if 10 * major + minor < oldest:
        needed = f"PyTorch {torch.__version__} needs {oldest / 10}"
        return f"The card is too old: its compute capability is {major}.{minor}, and {needed}."
    return ""


def release_gpu_memory() -> None:
    """Gives back all that no loaded model holds."""
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        gc.collect()
        torch.cuda.empty_cache()


@contextmanager
def using(device: torch.device) -> Iterator[None]:
    """Makes this the best device for a while."""
    _chosen.append(device)
    try:
        yield
    finally:
        _chosen.pop()


def nvdec() -> HWAccel:
    """The GPU's video decoder, in PyTorch's own context. A second context would take turns with the first."""
    torch.cuda.synchronize()  # which makes that context this thread's
    options: dict[str, object] = {"primary_ctx": "0", "current_ctx": "1"}
    # Frames stay on the GPU, so only those that are looked at are copied from it.
    return HWAccel("cuda", options=options, allow_software_fallback=False, is_hw_owned=True)


def half_dtype(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware has natively, if any. Emulating one is slower than 32 bits."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def frozen_dtype() -> torch.dtype:
    """The precision in which to hold a large model's weights that are not trained."""
    device = best_device()
    return (device.type == "cuda" and half_dtype(device)) or torch.float32


def half_precision(device: torch.device) -> torch.autocast:
    dtype = half_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


def keep_freed_memory() -> None:
    """glibc gives freed memory back to the system until it has seen a large block freed, so this shows it one.

    Fetching it again for every layer of every batch would take a third of an encoder's time on a CPU.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)


class MixedPrecision:
    """Optimiser steps in half precision. On a GPU gradients are scaled, since cuDNN's LSTMs always use float16."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._scaler = torch.amp.GradScaler(device.type, enabled=device.type == "cuda")

    def step(
        self, optimiser: torch.optim.Optimizer, compute_loss: Callable[[], torch.Tensor], max_norm: float | None = None
    ) -> float:
        with half_precision(self._device):
            loss = compute_loss()
        self.accumulate(loss)
        self.update(optimiser, max_norm)
        return loss.item()

    def accumulate(self, loss: torch.Tensor) -> None:
        torch.autograd.backward(self._scaler.scale(loss))

    def update(self, optimiser: torch.optim.Optimizer, max_norm: float | None = None) -> None:
        if max_norm:
            self._scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_([p for group in optimiser.param_groups for p in group["params"]], max_norm)
        self._scaler.step(optimiser)
        self._scaler.update()
        optimiser.zero_grad()
