"""The one path from per-word scores to spans, which training's evaluation and tagging share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.corpus.sentence import Span
from hf_tagger.decoding.chain import ILLEGAL, Floats, Integers, scored_spans


class Transitions(NamedTuple):
    start: Floats
    """(T,)"""
    between: Floats
    """(T, T), from row to column."""
    end: Floats
    """(T,)"""

    def chain(self, emissions: NDArray[Any], lengths: ArrayLike) -> tuple[Floats, Floats, Integers]:
        """What the programs in `chain` start with, from the emissions (W, T) of sequences that lie end to end."""
        bounds = np.cumsum(np.append(0, lengths), dtype=np.int64)
        filled = bounds[1:] > bounds[:-1]
        scores = emissions.astype(np.float64)
        scores[bounds[:-1][filled]] += self.start
        scores[bounds[1:][filled] - 1] += self.end
        return scores, self.between, bounds


def constraints(tags: Sequence[str], scheme: Scheme | None) -> Transitions:
    """Scores of 0 for the steps that the scheme allows, and ILLEGAL for the rest. None allows all."""
    edged = [None, *tags]
    legal = np.array([[scheme is None or scheme.allows(before, after) for after in edged] for before in edged])
    scores = np.where(legal, 0.0, ILLEGAL)
    return Transitions(scores[0, 1:].copy(), scores[1:, 1:].copy(), scores[1:, 0].copy())


class SpanDecoder:
    def __init__(self, tags: Sequence[str], scheme: Scheme, transitions: Transitions) -> None:
        self.transitions = transitions
        names = [scheme.label_of(tag) for tag in tags]
        self.labels = sorted({name for name in names if name is not None})
        self._label_ids = np.array([-1 if name is None else self.labels.index(name) for name in names])
        self._joins = np.array([[scheme.joins(before, after) for after in tags] for before in tags])

    def __call__(self, emissions: NDArray[Any], lengths: Sequence[int]) -> list[tuple[list[Span], list[float]]]:
        """The best spans of each sequence with their probabilities, from the emissions (W, T) of all their words."""
        found, probabilities = scored_spans(*self.transitions.chain(emissions, lengths), self._label_ids, self._joins)
        results: list[tuple[list[Span], list[float]]] = [([], []) for _ in lengths]
        for (sequence, start, end, label), probability in zip(found.tolist(), probabilities.tolist(), strict=True):
            results[sequence][0].append(Span(start, end, self.labels[label]))
            results[sequence][1].append(probability)
        return results
