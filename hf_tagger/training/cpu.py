"""What makes a training step faster on a CPU, where the time outside the matrix products counts."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from torch import Tensor, nn
from transformers import TrainingArguments

from hf_tagger.modeling.base import AnyTagger

_POOL = 1 << 23
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@contextmanager
def tuned_for_cpu(tagger: AnyTagger, args: TrainingArguments) -> Iterator[None]:
    with ExitStack() as stack:
        if args.device.type == "cpu":
            stack.enter_context(_memory_kept())
        if args.device.type == "cpu" and not args.torch_compile:
            stack.enter_context(_quick_dropout(tagger))
        yield


@contextmanager
def _memory_kept() -> Iterator[None]:
    """glibc would give each step's gradients back to the system, and take a fault on every page of the next's."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)  # Both are now where glibc itself takes them after large blocks.


@contextmanager
def _quick_dropout(model: nn.Module) -> Iterator[None]:
    layers = [module for module in model.modules() if type(module) is nn.Dropout and 0 < module.p < 1]
    for layer in layers:
        layer.__class__ = _PooledDropout
    try:
        yield
    finally:
        for layer in layers:
            layer.__class__ = nn.Dropout
        _masks.cache_clear()


class _PooledDropout(nn.Dropout):
    """Takes its mask from a random place in one long mask, as torch draws a CPU's random numbers one at a time."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or 2 * input.numel() > _POOL:
            return super().forward(input)
        start = int(torch.randint(_POOL - input.numel(), ()))
        return input * _masks(self.p, input.dtype)[start : start + input.numel()].view(input.shape)


@cache
def _masks(rate: float, dtype: torch.dtype) -> Tensor:
    return ((torch.rand(_POOL, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)).to(dtype)
