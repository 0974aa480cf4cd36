"""How suspect a sentence's labels are, by a model that has not seen it and by the rest of the corpus."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.decoding import compiled
from hf_tagger.decoding.decoder import Transitions

_LONGEST_PHRASE = 8
_USAGE_WEIGHT = 1.5
_SPREAD = 4.0
"""Log odds are divided by this for the score, as a model is far surer of itself than it is right."""


class Usage:
    """How the corpus labels each phrase."""

    def __init__(self, sentences: Sequence[Sentence], proposed: Iterable[Sequence[Span]]) -> None:
        self._labelled = Counter((_phrase(one, span), span.label) for one in sentences for span in one.spans)
        asked = {_phrase(one, span) for one, spans in zip(sentences, proposed, strict=True) for span in spans}
        asked |= {phrase for phrase, _ in self._labelled}
        starts = {phrase[:size] for phrase in asked for size in range(1, min(len(phrase), _LONGEST_PHRASE) + 1)}
        self._seen: Counter[tuple[str, ...]] = Counter()
        for one in sentences:
            words = tuple(map(str.lower, one.words))
            for start in range(len(words)):
                end = start + 1
                while end <= len(words) and words[start:end] in starts:
                    self._seen[words[start:end]] += 1
                    end += 1

    def log_odds(self, sentence: Sentence, span: Span, is_given: bool) -> float:
        """Of this label on these words, going by their other uses alone."""
        phrase = _phrase(sentence, span)
        if len(phrase) > _LONGEST_PHRASE:
            return 0
        same = self._labelled[phrase, span.label] - is_given
        return math.log((same + 0.5) / (max(self._seen[phrase] - 1 - same, 0) + 0.5))


def _phrase(sentence: Sentence, span: Span) -> tuple[str, ...]:
    return tuple(map(str.lower, sentence.words[span.start : span.end]))


def margins(
    emissions: NDArray[Any], transitions: Transitions, allowed: NDArray[np.bool_]
) -> list[tuple[int, int, float]]:
    """Each run of words where the best path leaves the best one that keeps to the allowed tags (W, T), with the log
    odds that it gains there. If they agree, it is the whole sentence with the log odds against the allowed tags."""
    scores, between, bounds = transitions.chain(emissions, [len(emissions)])
    kept = np.where(allowed, scores, -1e4)
    best, given = (compiled.best_paths(side, between, bounds) for side in (scores, kept))
    words = np.arange(len(scores))
    gains = np.append(scores[words, best] - scores[words, given], 0)
    gains[1:-1] += between[best[:-1], best[1:]] - between[given[:-1], given[1:]]
    edges = np.flatnonzero(np.diff(best != given, prepend=False, append=False)).reshape(-1, 2).tolist()
    if edges:
        return [(start, end, float(gains[start : end + 1].sum())) for start, end in edges]
    everything, agreeing = (compiled.forward(side, between, bounds).log_partition[0] for side in (scores, kept))
    return [(0, len(scores), math.log(math.expm1(min(max(everything - agreeing, 1e-12), math.log(2)))))]


def suspicion(
    sentence: Sentence, proposed: Sequence[Span], runs: Sequence[tuple[int, int, float]], usage: Usage
) -> float:
    """From 0 to 1. The worst run counts, so that a long sentence is not suspect for its length."""
    changes = [(span, 1) for span in set(proposed) - set(sentence.spans)]
    changes += [(span, -1) for span in set(sentence.spans) - set(proposed)]
    # A margin counts by the word, as a model is as often wrong about a long span as about a short one.
    totals = [margin / (end - start) if margin > 0 else margin for start, end, margin in runs]
    run_of = {word: number for number, (start, end, _) in enumerate(runs) for word in range(start, end)}
    for span, sign in sorted(changes):
        for number in {run_of[word] for word in range(span.start, span.end) if word in run_of}:
            totals[number] += sign * _USAGE_WEIGHT * usage.log_odds(sentence, span, is_given=sign < 0)
    return 0.5 + 0.5 * math.tanh(max(totals) / _SPREAD / 2)
