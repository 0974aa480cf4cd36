"""Cutting a sequence that is too long for the encoder into overlapping windows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from hf_tagger.encoding.pieces import Pieces

_MOST_CONTEXT = 32
"""Pieces on each side of a window's own words. More would mostly be the same text encoded twice."""


@dataclass(frozen=True, slots=True)
class Window:
    """What the encoder sees at once. It owns some of its words; the rest are context, and another window's."""

    pieces: Sequence[int]
    """With the special pieces around them."""
    starts: Sequence[int]
    ends: Sequence[int]
    """Where in `pieces` each owned word starts and ends."""
    first_word: int
    """The first owned word, counted through all the sequences that were encoded together."""
    opens: bool = True
    closes: bool = True
    """Whether the owned words start and end a sequence. Otherwise a span may cross that edge."""
    labels: Sequence[int] | None = None
    breaks: Sequence[int] = ()
    """The owned words that start a further sequence, in a window that holds several sentences of a document."""

    @property
    def word_count(self) -> int:
        return len(self.starts)

    def mark_edges(self, first: int, is_first: Any, opens: Any, closes: Any) -> None:
        """Set a row's flags, in which the owned words begin at `first`."""
        is_first[first], opens[first], closes[first + len(self.starts) - 1] = True, self.opens, self.closes
        for place in self.breaks:
            is_first[first + place] = opens[first + place] = closes[first + place - 1] = True


def plan_windows(edges: Sequence[int], capacity: int) -> Iterator[tuple[int, int, int, int]]:
    """(start, owned start, owned end, end) of each window, in words. The owned ranges tile the sequence.

    `edges` holds the number of pieces before each word, then the total. No word has more than `capacity`.
    """
    words, margin = len(edges) - 1, min(capacity // 6, _MOST_CONTEXT)
    owned_start = 0
    while owned_start < words:
        start = bisect_left(edges, max(edges[owned_start] - margin, edges[owned_start + 1] - capacity))
        end = bisect_right(edges, edges[start] + capacity) - 1
        owned_end = words if end == words else max(bisect_right(edges, edges[end] - margin) - 1, owned_start + 1)
        yield start, owned_start, owned_end, end
        owned_start = owned_end


def cut_windows(
    words: Sequence[Pieces], prefix: Pieces, suffix: Pieces, size: int, offset: int, labels: Sequence[int] | None
) -> Iterator[Window]:
    """The windows of one sequence, each of at most `size` pieces. `offset` words came before it."""
    edges = list(accumulate(map(len, words), initial=0))
    for start, owned_start, owned_end, end in plan_windows(edges, size - len(prefix) - len(suffix)):
        shift = len(prefix) - edges[start]
        bounds = [edge + shift for edge in edges[owned_start : owned_end + 1]]
        yield Window(
            pieces=[*prefix, *chain.from_iterable(words[start:end]), *suffix],
            starts=bounds[:-1],
            ends=bounds[1:],
            first_word=offset + owned_start,
            opens=owned_start == 0,
            closes=owned_end == len(words),
            labels=None if labels is None else labels[owned_start:owned_end],
        )
