"""The n best paths of one sequence, and the n best labellings of a text."""

import heapq
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np

from hf_tagger.corpus.sentence import Span
from hf_tagger.decoding.chain import ILLEGAL, Floats

Labellings = list[tuple[list[Span], float]]


def best_of_parts(parts: Iterable[tuple[int, Labellings]], n: int) -> Labellings:
    """The n best labellings of a text, from those of its independent passages, each with its first word."""
    best: list[tuple[Any, float]] = [(None, 1.0)]  # Each is linked to the one that it extends, to save copying.
    for first, own in parts:
        joined = (((earlier, first, spans), odds * more) for earlier, odds in best for spans, more in own)
        best = heapq.nlargest(n, joined, key=itemgetter(1))
    found = []
    for link, odds in best:
        spans = []
        while link:
            link, first, own_spans = link
            spans += [Span(start + first, end + first, label) for start, end, label in own_spans]
        found.append((sorted(spans), odds))
    return found


def n_best(emissions: Floats, transitions: Floats, n: int) -> list[tuple[list[int], float]]:
    """Up to n legal paths with their scores, best first. The arrays are those of `chain`, for one sequence."""
    if not len(emissions):
        return [([], 0.0)]
    tags = len(transitions)
    scores = emissions[:1]  # (kept, T): the best few paths that end in each tag
    choices = []
    for emission in emissions[1:]:
        candidates = (scores[:, :, None] + transitions).reshape(-1, tags)
        choices.append(np.argsort(-candidates, axis=0, kind="stable")[:n])
        scores = np.take_along_axis(candidates, choices[-1], axis=0) + emission
    paths = []
    for state in np.argsort(-scores, axis=None, kind="stable")[:n].tolist():
        score, path = float(scores.flat[state]), [state % tags]
        for chosen in reversed(choices):
            state = int(chosen.flat[state])
            path.append(state % tags)
        if score > ILLEGAL / 2:
            paths.append((path[::-1], score))
    return paths
