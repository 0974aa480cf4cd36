"""The learning rate of each part of a tagger."""

from typing import Any

import torch

from hf_tagger.modeling.base import AnyTagger
from hf_tagger.training.freezing import layers_of
from hf_tagger.training.recipe import Recipe


def split_by_rate(optimizer: torch.optim.Optimizer, tagger: AnyTagger, recipe: Recipe) -> None:
    """Divide the optimizer's groups, which say what decays, so that each part has its own rate."""
    own, factors = {}, {}
    if tagger.pretrained is not None:  # Otherwise all but the transitions learn at the one rate.
        own = {id(weight): recipe.head_learning_rate for weight in tagger.new_weights()}
        factors = _layer_factors(tagger.pretrained.base_model, recipe.layer_decay)
    for _, _, decoder in tagger.heads.values():
        own |= {id(weight): recipe.crf_learning_rate for weight in decoder.parameters() if decoder.reads_scores}
    groups: dict[tuple[float, float], dict[str, Any]] = {}
    for group in optimizer.param_groups:
        for weight in group["params"]:
            rate = own.get(id(weight), group["lr"] * factors.get(id(weight), 1))
            decay = 0.0 if id(weight) in own else group["weight_decay"]
            groups.setdefault((rate, decay), {**group, "params": [], "lr": rate, "weight_decay": decay})
            groups[rate, decay]["params"].append(weight)
    optimizer.param_groups[:] = groups.values()


def _layer_factors(encoder: Any, decay: float) -> dict[int, float]:
    """They rise evenly in proportion from the lowest layer to the top one, and are 1 in the middle."""
    layers = layers_of(encoder)
    heights = {id(weight): height for height, layer in enumerate(layers) for weight in layer.parameters()}
    factors, height = {}, 0
    for weight in encoder.parameters() if len(layers) > 1 else ():
        height = heights.get(id(weight), height)  # What is in no layer goes with the one before it, or the lowest.
        factors[id(weight)] = decay ** (0.5 - height / (len(layers) - 1))
    return factors
