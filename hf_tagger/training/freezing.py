"""Training less than the whole encoder: frozen lower layers, or LoRA adapters."""

from collections.abc import Callable
from typing import Any

from torch import nn

from hf_tagger.errors import TaggerError, missing_extra


def layers_of(encoder: Any) -> nn.ModuleList:
    """Empty if the layers share their weights."""
    depth = getattr(encoder.config, "num_hidden_layers", None)
    stacks = (part for part in encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)
    return next(stacks, nn.ModuleList())


def freeze_lower_layers(encoder: Any, amount: float) -> None:
    """A count of layers, or below 1 a share. The embeddings freeze too, so that the backward pass stops above them."""
    stack = layers_of(encoder)
    count = int(amount * len(stack) if amount < 1 else amount)
    if count > len(stack):
        raise TaggerError(f"frozen_layers is {count}, but this encoder has {len(stack)} separate layers.")
    if not count:
        return
    above = {id(parameter) for parameter in stack[count:].parameters()}
    for parameter in encoder.parameters():
        if id(parameter) in above:
            break
        parameter.requires_grad_(False)


def add_lora(encoder: Any, rank: int) -> Callable[[], object]:
    """Freezes the encoder and adapts its linear layers, in place. Calling the result merges the adapters in."""
    try:
        import peft
    except ImportError:
        raise missing_extra("LoRA needs peft", "lora") from None
    linear = [
        name for name, part in encoder.named_modules() if isinstance(part, nn.Linear) and part.weight.requires_grad
    ]
    if not linear:
        raise TaggerError("LoRA has no linear layer to adapt. Freeze fewer layers.")
    adapted = peft.get_peft_model(encoder, peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linear))
    return adapted.merge_and_unload
