"""Spans that may overlap, from scores for each pair of a first and a last word.

For each label, a word has a score as the first, a score as the last, the log probability that it goes on from the word
before, and two short vectors whose product matches first words with their last ones.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.sentence import Span
from hf_tagger.errors import TaggerError
from hf_tagger.scoring.confidence import calibrated

SPAN_DECODER = "span"
FIRST, LAST, LINK, GAIN = range(4)
MATCH_SIZE = 16
QUERY, KEY = slice(4, 4 + MATCH_SIZE), slice(4 + MATCH_SIZE, 4 + 2 * MATCH_SIZE)
WIDTH = KEY.stop
"""A label's values at a word."""
UNLIKELY = -6.0
"""No span starts or ends at a word with a lower score, so few pairs are tried."""


def pair_log_odds(firsts: Any, lasts: Any, links: Any, matches: Any) -> Any:
    """For arrays and tensors alike. `links` is the sum over all the span's words but the first."""
    return firsts[..., FIRST] + firsts[..., GAIN] + lasts[..., LAST] + links + matches


class PairDecoder:
    def __init__(self, tags: Sequence[str], calibration: Sequence[float] | None, limit: int, overlaps: bool) -> None:
        self.labels = [tag[2:] for tag in tags[::WIDTH]]
        self._calibration, self._limit, self._overlaps = calibration, limit, overlaps

    def __call__(self, emissions: NDArray[Any], lengths: Sequence[int]) -> list[tuple[list[Span], list[float]]]:
        """Each sequence's spans that are more likely than not, with their probabilities."""
        bounds = np.cumsum([0, *lengths])
        found = sorted(
            (-odds, start, end + 1, label)
            for label, values in zip(self.labels, self._by_label(emissions).swapaxes(0, 1), strict=True)
            for odds, start, end in zip(*(part.tolist() for part in self._likely(values, bounds)), strict=True)
        )
        taken, kept = np.zeros(len(emissions), dtype=bool), []
        for cost, start, end, label in found:
            if self._overlaps or not taken[start:end].any():
                taken[start:end] = True
                kept.append((start, end, label, cost))
        kept.sort()
        results: list[tuple[list[Span], list[float]]] = [([], []) for _ in lengths]
        scores = calibrated(1 / (1 + np.exp(np.array([one[3] for one in kept]))), self._calibration)
        for (start, end, label, _), score in zip(kept, scores, strict=True):
            first = int(bounds[sequence := bounds.searchsorted(start, "right") - 1])
            results[sequence][0].append(Span(start - first, end - first, label))
            results[sequence][1].append(score)
        return results

    def best_labellings(self, emissions: NDArray[Any], n: int) -> list[tuple[list[Span], float]]:
        raise TaggerError("The span decoder judges each span alone, and has no best labellings. Use the spans' scores.")

    def doubts(self, emissions: NDArray[Any]) -> NDArray[Any]:
        """The entropy of whether a span starts or ends at each word."""
        odds = np.exp(self._by_label(emissions)[..., [FIRST, LAST]].astype(np.float64)).clip(1e-12, 1 - 1e-12)
        return -(odds * np.log(odds) + (1 - odds) * np.log(1 - odds)).sum((1, 2))

    def reserve(self, emissions: NDArray[Any], span: Span) -> None:
        """Change the emissions so that no span starts or ends on these words, unless spans may overlap."""
        for place in () if self._overlaps else (FIRST, LAST):
            emissions[span.start : span.end, place::WIDTH] = 2 * UNLIKELY

    def _by_label(self, emissions: NDArray[Any]) -> NDArray[Any]:
        return emissions.reshape(len(emissions), len(self.labels), WIDTH)

    def _likely(self, values: NDArray[Any], bounds: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The log odds, the first words and the last words of one label's spans."""
        starts, ends = (np.flatnonzero(values[:, place] > UNLIKELY) for place in (FIRST, LAST))
        lowest = ends.searchsorted(starts)
        counts = (
            ends.searchsorted(np.minimum(starts + self._limit, bounds[bounds.searchsorted(starts, "right")])) - lowest
        )
        sums, parts = values[:, LINK].cumsum(dtype=np.float64), []
        for step in range(counts.max(initial=0) + 1):
            first, last = starts[counts > step], ends[lowest[counts > step] + step]
            matches = (values[first, QUERY] * values[last, KEY]).sum(1)
            odds = pair_log_odds(values[first], values[last], sums[last] - sums[first], matches)
            parts.append((odds[odds > 0], first[odds > 0], last[odds > 0]))
        odds, first, last = map(np.concatenate, zip(*parts, strict=True))
        return odds, first, last
