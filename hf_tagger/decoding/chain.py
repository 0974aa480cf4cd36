"""The dynamic programs of a linear chain, written for numba. `compiled` has them at full speed.

W words lie end to end, and `bounds` (S + 1,) says where each of S sequences starts. Emissions are (W, T) for T tags,
with the start and end scores already added to each sequence's first and last word. Transitions are (T, T), from row
to column. All are contiguous float64.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ILLEGAL = -1e9
"""The score of a forbidden step. It is finite, so that gradients are never NaN."""
_TINY = 1e-200


class Forward(NamedTuple):
    log_partition: Floats
    """(S,)"""
    alpha: Floats
    """(W, T): the log of the summed scores of the paths that end at a word with a tag."""
    before: Floats
    """(W, T): the word before's alpha, out of log space and scaled so that the largest is 1."""
    reach: Floats
    """(W, T): `before` times the transitions. Below _TINY it is not trusted, and logs are used."""


def log_sum(values: Floats) -> float:
    top, total = values.max(), 0.0
    for value in values:
        total += np.exp(value - top)
    return top + np.log(total)


def forward(emissions: Floats, transitions: Floats, bounds: Integers) -> Forward:
    tags = len(transitions)
    shift = transitions.max()
    weights = np.exp(transitions - shift)
    log_partition = np.zeros(len(bounds) - 1)
    alpha, before, reach = np.empty_like(emissions), np.zeros_like(emissions), np.zeros_like(emissions)
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        if start == end:
            continue
        for j in range(tags):
            alpha[start, j] = emissions[start, j]
        for word in range(start + 1, end):
            top, sums = alpha[word - 1].max(), reach[word]
            for i in range(tags):
                before[word, i] = share = np.exp(alpha[word - 1, i] - top)
                for j in range(tags):
                    sums[j] += share * weights[i, j]
            for j in range(tags):
                if sums[j] > _TINY:
                    alpha[word, j] = emissions[word, j] + top + shift + np.log(sums[j])
                else:
                    alpha[word, j] = emissions[word, j] + log_sum(alpha[word - 1] + transitions[:, j])
        log_partition[sequence] = log_sum(alpha[end - 1])
    return Forward(log_partition, alpha, before, reach)


def came_from(emissions: Floats, transitions: Floats, alpha: Floats, word: int, i: int, j: int) -> float:
    """The probability that the word before has tag i, given that this one has tag j."""
    return np.exp(alpha[word - 1, i] + transitions[i, j] + emissions[word, j] - alpha[word, j])


def expectations(
    emissions: Floats, transitions: Floats, bounds: Integers, passed: Forward, scales: Floats
) -> tuple[Floats, Floats, Floats]:
    """The marginals (W, T), each sequence's times its scale, and two parts of the transitions' expected counts.

    Those counts (T, T) are `exact + (passed.before.T @ ratios) * exp(transitions - transitions.max())`, a product that
    is left to the caller's matrix library. Marginals and counts are the gradients of the scaled log partitions.
    """
    tags = len(transitions)
    weights = np.exp(transitions - transitions.max())
    marginals, ratios, exact = np.zeros_like(emissions), np.zeros_like(emissions), np.zeros((tags, tags))
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        if start == end:
            continue
        for j in range(tags):
            marginals[end - 1, j] = scales[sequence] * np.exp(passed.alpha[end - 1, j] - passed.log_partition[sequence])
        for word in range(end - 1, start, -1):
            for j in range(tags):
                if passed.reach[word, j] > _TINY:
                    ratios[word, j] = marginals[word, j] / passed.reach[word, j]
                elif marginals[word, j] != 0:
                    for i in range(tags):
                        both = marginals[word, j] * came_from(emissions, transitions, passed.alpha, word, i, j)
                        exact[i, j] += both
                        marginals[word - 1, i] += both
            for i in range(tags):
                total = 0.0
                for j in range(tags):
                    total += weights[i, j] * ratios[word, j]
                marginals[word - 1, i] += passed.before[word, i] * total
    return marginals, ratios, exact


def best_paths(emissions: Floats, transitions: Floats, bounds: Integers) -> Integers:
    """Each word's tag (W,) on its sequence's best path."""
    tags = len(transitions)
    best = np.empty_like(emissions)
    path = np.zeros(len(emissions), dtype=np.int64)
    arriving = np.empty(tags)
    highest, lowest = np.array([row.max() for row in transitions]), np.array([row.min() for row in transitions])
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        # Only scores are kept going forward, which vectorises. The choices are found again going back.
        for word in range(start, end):
            arriving[:] = 0.0 if word == start else -np.inf
            # Some tag before reaches every tag with at least this score, so any that cannot match it is passed over.
            floor = -np.inf
            for i in range(tags if word > start else 0):
                floor = max(floor, best[word - 1, i] + lowest[i])
            for i in range(tags if word > start else 0):
                score = best[word - 1, i]
                if score + highest[i] < floor:
                    continue
                for j in range(tags):
                    candidate = score + transitions[i, j]
                    arriving[j] = candidate if candidate > arriving[j] else arriving[j]
            for j in range(tags):
                best[word, j] = arriving[j] + emissions[word, j]
        for word in range(end - 1, start - 1, -1):
            top = -np.inf
            for i in range(tags):
                score = best[word, i] + (transitions[i, path[word + 1]] if word + 1 < end else 0.0)
                if score > top:
                    top, path[word] = score, i
    return path


def scored_spans(
    emissions: Floats, transitions: Floats, bounds: Integers, labels: Integers, joins: NDArray[np.bool_]
) -> tuple[Integers, Floats]:
    """The spans on the best paths, as rows of (sequence, start, end, label), and the probability of each.

    `labels` (T,) gives each tag's label, or -1. `joins` (T, T) says whether two neighbouring tags are in one span.
    A span's probability sums over all paths that have exactly that span, whatever tags spell it.
    """
    tags = len(transitions)
    path = best_paths(emissions, transitions, bounds)
    passed = forward(emissions, transitions, bounds)
    marginals = expectations(emissions, transitions, bounds, passed, np.ones(len(bounds) - 1))[0]
    spans, scores = np.empty((len(path), 4), dtype=np.int64), np.empty(len(path))
    count = 0
    mass, continued = np.zeros(tags), np.zeros(tags)
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1]
        start = first
        for end in range(first + 1, last + 1):
            if end < last and joins[path[end - 1], path[end]]:
                continue
            label = labels[path[start]]
            if label >= 0:
                # Walk back from the word after the span, keeping the mass of the paths that still agree with it.
                score = 0.0
                for j in range(tags):
                    mass[j] = marginals[end, j] if end < last and labels[j] == label else 0.0
                for word in range(end, start - 1, -1):
                    continued[:] = 0.0
                    for j in range(tags):
                        for i in range(tags if mass[j] > 0 and word > first else 0):
                            if joins[i, j]:
                                continued[i] += mass[j] * came_from(emissions, transitions, passed.alpha, word, i, j)
                    if word == start:
                        score = mass.sum() - continued.sum()
                    for j in range(tags):
                        ends_here = marginals[end - 1, j] - continued[j] if labels[j] == label else 0.0
                        mass[j] = ends_here if word == end else continued[j]
                spans[count, 0], spans[count, 3] = sequence, label
                spans[count, 1], spans[count, 2] = start - first, end - first
                scores[count] = min(max(score, 0.0), 1.0)
                count += 1
            start = end
    return spans[:count], scores[:count]
