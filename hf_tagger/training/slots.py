"""Checking the components that a recipe names, and filling in their options. Only those that it names are imported."""

import os
from collections.abc import Mapping
from typing import Any

from hf_tagger.components import checked_options, find
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.architecture import TRANSFORMER, options_of


def embedders(given: Any) -> list[dict[str, Any]]:
    from hf_tagger.modeling.embedders import EMBEDDERS

    specs = list(map(_spec, given if isinstance(given, list | tuple) else [given]))
    if sum(spec["type"] == TRANSFORMER for spec in specs) > 1:
        raise TaggerError("a model has at most one transformer")
    return [_filled("embedder", spec, EMBEDDERS) | {"view": str(spec.get("view", ""))} for spec in specs]


def context_layer(given: Any) -> dict[str, Any]:
    from hf_tagger.modeling.contexts import CONTEXT_LAYERS

    return _filled("context layer", _spec(given), CONTEXT_LAYERS)


def decoder_options(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    if name in ("crf", "softmax") and not given:
        return {}
    from hf_tagger.modeling.decoders import decoder_named

    return checked_options(name, decoder_named(name), given)


def _spec(given: Any) -> dict[str, Any]:
    spec = dict(given) if isinstance(given, Mapping) else {"type": given}
    if not isinstance(spec.get("type"), str):
        raise TaggerError("a component is a name, or a mapping such as {type: words, size: 100}")
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in spec.items()}


def _filled(slot: str, spec: dict[str, Any], built_in: Mapping[str, Any]) -> dict[str, Any]:
    name = spec["type"]
    return {"type": name, **checked_options(name, find(slot, name, built_in), options_of(spec))}
