"""Choosing the device and the precision."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from transformers.utils import is_torch_xla_available

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def best_device() -> torch.device:
    if is_torch_xla_available():
        import torch_xla

        return torch_xla.device()
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def is_tpu(device: torch.device) -> bool:
    """Such a device compiles each new shape, and stalls whenever a value is read back."""
    return device.type in ("xla", "tpu")


def choose_precision(asked: str, device: torch.device) -> str:
    """The precision that was asked for, or for "auto" the fastest one that the hardware has natively."""
    if asked != "auto":
        return asked
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    if device.type == "cpu":
        # Emulated bf16 is several times slower than fp32.
        return "bf16" if torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported() else "fp32"
    return "bf16" if is_tpu(device) else "fp32"


def has_autocast(device: torch.device) -> bool:
    """In older versions of torch, asking would break a compiled graph."""
    return torch.compiler.is_compiling() or torch.amp.is_autocast_available(device.type)


def compute_dtype(device: torch.device) -> torch.dtype:
    is_mixed = has_autocast(device) and torch.is_autocast_enabled(device.type)
    return torch.get_autocast_dtype(device.type) if is_mixed else torch.float32


def autocast(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    return nullcontext() if precision == "fp32" else torch.autocast(device.type, DTYPES[precision])


def is_out_of_memory(error: RuntimeError) -> bool:
    from accelerate.utils.memory import should_reduce_batch_size

    return isinstance(error, torch.OutOfMemoryError) or should_reduce_batch_size(error)
