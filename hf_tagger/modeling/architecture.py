"""Which components a composed tagger has, as plain values."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from pydantic import Field

Rate = Annotated[float, Field(ge=0, lt=1)]
Spec = Mapping[str, Any]
"""A component's `type` and its options. An embedder's also has its `view`."""
TRANSFORMER = "transformer"


class Architecture(TypedDict):
    embedders: Sequence[Spec]
    context_layer: Spec | None
    dropout: float
    view_agreement: float


def options_of(spec: Spec) -> dict[str, Any]:
    return {key: value for key, value in spec.items() if key not in ("type", "view")}


def has_transformer(embedders: Sequence[Spec]) -> bool:
    return any(spec["type"] == TRANSFORMER for spec in embedders)


def reads_predicate(embedders: Sequence[Spec]) -> bool:
    return any(spec["type"] == "predicate" or spec.get("predicate") for spec in embedders)
