"""Choosing the texts that would teach a model most for the words that must be read."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hf_tagger.encoding.features import folded

_LEAST_DOUBT = 0.02
_OVERHEAD = 5
"""What taking up one more text costs, in words."""
_LEFT = 0.25
"""The share of a word's worth that is left once a chosen text has it."""


def doubtful_words(words: Iterable[str], doubts: Iterable[float]) -> dict[str, float]:
    found: dict[str, float] = {}
    for word, doubt in zip(words, doubts, strict=True):
        if doubt > _LEAST_DOUBT:
            key = folded(word)
            found[key] = max(found.get(key, 0), doubt)
    return found


def best_first(texts: Sequence[Mapping[str, float]], lengths: Sequence[int]) -> Iterator[int]:
    """The numbers of texts that are given by their `doubtful_words`.

    A word is worth more the more texts the model doubts it in, and less each time that it is chosen. So the texts are
    unlike each other just where the model is unsure.
    """
    counts = Counter(word for text in texts for word in text)
    worth = {word: 1 + math.log(count) for word, count in counts.items()}

    def cost(number: int) -> float:
        return -sum(doubt * worth[word] for word, doubt in texts[number].items()) / (lengths[number] + _OVERHEAD)

    waiting = sorted((cost(number), number) for number in range(len(texts)))
    while waiting:
        # A text's worth only falls, so one whose old worth still holds is the best.
        old, number = heapq.heappop(waiting)
        if (now := cost(number)) > old:
            heapq.heappush(waiting, (now, number))
            continue
        yield number
        for word in texts[number]:
            worth[word] *= _LEFT
