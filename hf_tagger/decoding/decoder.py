"""The one path from per-word scores to spans, which training's evaluation and tagging share."""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.corpus.sentence import Span
from hf_tagger.decoding import chain
from hf_tagger.decoding.chain import ILLEGAL, Floats, Integers
from hf_tagger.decoding.nbest import n_best
from hf_tagger.scoring.confidence import calibrated

Chains = tuple[Floats, Floats, Integers]
_MOST_STEPS_UNCOMPILED = 100_000
_GROUP_SCORES = 1_000_000
_RULED_OUT = -1e4


class Transitions(NamedTuple):
    start: Floats
    """(T,)"""
    between: Floats
    """(T, T), from row to column."""
    end: Floats
    """(T,)"""

    def chain(self, emissions: NDArray[Any], lengths: ArrayLike) -> Chains:
        """What the programs in `chain` start with, from the emissions (W, T) of sequences that lie end to end."""
        bounds = np.cumsum(np.append(0, lengths), dtype=np.int64)
        filled = bounds[1:] > bounds[:-1]
        scores = emissions.astype(np.float64)
        scores[bounds[:-1][filled]] += self.start
        scores[bounds[1:][filled] - 1] += self.end
        return scores, self.between, bounds

    def favouring_spans(self, bias: float, states: Sequence[str], scheme: Scheme) -> "Transitions":
        """With a bias on each word that is in a span."""
        bonus = np.array([bias * (scheme.label_of(tag) is not None) for tag in states])
        return Transitions(self.start + bonus, self.between + bonus, self.end)

    def part(self, states: slice) -> "Transitions":
        return Transitions(self.start[states], self.between[states, states].copy(), self.end[states])


def side_by_side(parts: Sequence[Transitions]) -> Transitions:
    """Several tasks' scores as one, with no step from one task to another."""
    start, end = np.concatenate([part.start for part in parts]), np.concatenate([part.end for part in parts])
    between, first = np.full((len(start), len(start)), ILLEGAL), 0
    for part in parts:
        own = slice(first, first := first + len(part.start))
        between[own, own] = part.between
    return Transitions(start, between, end)


def constraints(tags: Sequence[str], scheme: Scheme | None) -> Transitions:
    """Scores of 0 for the steps that the scheme allows, and ILLEGAL for the rest. None allows all."""
    edged = [None, *tags]
    legal = np.array([[scheme is None or scheme.allows(before, after) for after in edged] for before in edged])
    scores = np.where(legal, 0.0, ILLEGAL)
    return Transitions(scores[0, 1:].copy(), scores[1:, 1:].copy(), scores[1:, 0].copy())


def marginals(arrays: Chains) -> Floats:
    """The probability (W, T) of each tag at each word."""
    from hf_tagger.decoding import compiled

    return compiled.expectations(*arrays, compiled.forward(*arrays), np.ones(len(arrays[2]) - 1))[0]


class SpanDecoder:
    def __init__(
        self, tags: Sequence[str], scheme: Scheme, transitions: Transitions, calibration: Sequence[float] | None = None
    ) -> None:
        self.transitions, self._calibration = transitions, calibration
        names = [scheme.label_of(tag) for tag in tags]
        self.labels = sorted({name for name in names if name is not None})
        self._label_ids = np.array([-1 if name is None else self.labels.index(name) for name in names])
        self._joins = np.array([[scheme.joins(before, after) for after in tags] for before in tags])
        self._is_first_call = True

    def __call__(self, emissions: NDArray[Any], lengths: Sequence[int]) -> list[tuple[list[Span], list[float]]]:
        """The best spans of each sequence with their probabilities, from the emissions (W, T) of all their words."""
        programs = self._programs(emissions.size * emissions.shape[1])
        results: list[tuple[list[Span], list[float]]] = [([], []) for _ in lengths]
        for first, arrays in self._groups(emissions, lengths):
            found, exact = programs.scored_spans(*arrays, self._label_ids, self._joins)
            scores = calibrated(exact, self._calibration)
            for (sequence, start, end, label), score in zip(found.tolist(), scores, strict=True):
                results[first + sequence][0].append(Span(start, end, self.labels[label]))
                results[first + sequence][1].append(score)
        return results

    def best_labellings(self, emissions: NDArray[Any], n: int) -> list[tuple[list[Span], float]]:
        """Up to n sets of spans for one sequence, each with its probability, best first."""
        from hf_tagger.decoding import compiled

        scores, between, bounds = self.transitions.chain(emissions, [len(emissions)])
        total, found = compiled.forward(scores, between, bounds).log_partition[0], dict[tuple[Span, ...], float]()
        for path, score in n_best(scores, between, n):
            cuts = [0, *(np.flatnonzero(~self._joins[path[:-1], path[1:]]) + 1).tolist(), len(path)] if path else []
            runs = ((start, end, self._label_ids[path[start]]) for start, end in pairwise(cuts))
            spans = tuple(Span(start, end, self.labels[label]) for start, end, label in runs if label >= 0)
            found[spans] = found.get(spans, 0) + float(np.exp(score - total))  # Several paths may spell the same.
        return [(list(spans), min(odds, 1.0)) for spans, odds in found.items()]

    def doubts(self, emissions: NDArray[Any]) -> Floats:
        """The entropy of each word's state in one sequence."""
        odds = marginals(self.transitions.chain(emissions, [len(emissions)]))
        return -(odds * np.log(odds.clip(1e-30))).sum(1)

    def reserve(self, emissions: NDArray[Any], span: Span) -> None:
        """Change the emissions so that no span is found on these words. A word's own label is set, if it is known."""
        own = self.labels.index(span.label) if span.label in self.labels else -1
        allowed = self._label_ids == (-1 if (self._label_ids < 0).any() else own)
        if allowed.any():
            emissions[span.start : span.end] = np.where(allowed, 0, _RULED_OUT)

    def _programs(self, steps: int) -> Any:
        """A program that tags one short text is done before the compiled ones would have loaded."""
        is_brief, self._is_first_call = self._is_first_call and steps <= _MOST_STEPS_UNCOMPILED, False
        if is_brief and "hf_tagger.decoding.compiled" not in sys.modules:
            return chain
        from hf_tagger.decoding import compiled

        return compiled

    def _groups(self, emissions: NDArray[Any], lengths: Sequence[int]) -> Iterator[tuple[int, Chains]]:
        """Runs of sequences with the number of their first, as the programs keep several copies of what they get."""
        first = start = end = 0
        for after, length in enumerate(lengths, 1):
            end += length
            if after == len(lengths) or (end - start) * emissions.shape[1] >= _GROUP_SCORES:
                yield first, self.transitions.chain(emissions[start:end], lengths[first:after])
                first, start = after, end
