"""Tagging as plain transformers would with the same weights, to tell its users what they get."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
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
        self._seen: dict[str, NDArray[Any]] = {}

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        if (key := repr(rows)) not in self._seen:
            self._seen[key] = self._backend.emissions(rows)
        return self._seen[key]

    def as_plain(self) -> "Remembering":
        """Each word gets its best tag alone, with no transitions, constraints, rules or context."""
        plain = copy(self)
        plain.settings = replace(self.settings, context=False, rules=())
        plain.transitions = constraints(self.settings.tags, None)
        return plain
