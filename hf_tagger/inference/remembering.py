"""Decoding one pass in several ways: with another span bias, or as plain transformers would."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from numpy.typing import NDArray

from hf_tagger.decoding.decoder import constraints
from hf_tagger.encoding.packing import Row
from hf_tagger.inference.backend import Backend


class Remembering:
    """A back end that keeps its scores, so that decoding the same text another way costs no second pass."""

    def __init__(self, backend: Backend) -> None:
        self.settings, self.encoder, self.transitions = backend.settings, backend.encoder, backend.transitions
        self.row_pieces, self.batch_pieces = backend.row_pieces, backend.batch_pieces
        self._backend = backend
        self._seen: dict[bytes, NDArray[Any]] = {}

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        if (key := blake2b(repr(rows).encode()).digest()) not in self._seen:
            self._seen[key] = self._backend.emissions(rows)
        return self._seen[key]

    def with_bias(self, bias: float) -> "Remembering":
        other = copy(self)
        other.settings = self.settings.changed_by_layer("span_bias", dict.fromkeys(self.settings.by_layer(), bias))
        return other

    def as_plain(self) -> "Remembering":
        """Each word gets its best tag alone, with no transitions, constraints, bias, rules or context."""
        plain = self.with_bias(0.0)
        plain.settings = replace(plain.settings, context=False, rules=())
        plain.transitions = constraints(self.settings.tags, None)
        return plain
