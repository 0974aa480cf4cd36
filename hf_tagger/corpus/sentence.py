"""Words and spans: the form that all data takes inside the package."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple

from hf_tagger.corpus.tags import UNKNOWN

Offsets = Sequence[tuple[int, int]]
Triple = tuple[int, int, str]
"""A `Span`, or a plain tuple like it where millions are made."""


class Span(NamedTuple):
    """A labelled range that includes `start` and excludes `end`. In a `Sentence` it counts words."""

    start: int
    end: int
    label: str


class Layer(NamedTuple):
    """The labels of one of several tasks."""

    spans: Sequence[Span]
    scores: Sequence[float] | None = None
    labels_words: bool = False
    complete: tuple[str, ...] | None = None


class Sentence(NamedTuple):
    """One unit of a corpus: a sentence of a column file, or a whole text of an annotation export.

    In a word-label task such as POS, each word is a span of its own.
    """

    words: Sequence[str]
    spans: Sequence[Span] = ()
    """Sorted. They may overlap."""
    scores: Sequence[float] | None = None
    """Each span's probability, if a model predicted them."""
    tags: Sequence[str] | None = None
    """The tags that the source gave, before any repair. None if it gave spans or no labels."""
    text: str | None = None
    offsets: Offsets | None = None
    """Each word's place in `text`, in code points. Both are None if the source had only words."""
    from_text: bool = False
    """The source had only text, so the words are our own cut and a model may cut it differently."""
    document: int | None = None
    """The document's number, if the source marks documents."""
    origin: str = "sentence"
    """The file and what `lines` counts in it, such as "train.conll, line"."""
    lines: Sequence[int] = (1,)
    """The line of each word, or the one line that holds them all."""
    fields: Mapping[str, Any] = {}
    """The other fields of the record, which pass through to JSON output."""
    columns: Sequence[Sequence[str]] = ()
    """The other columns of a table, which pass through to column output."""
    conllu: str = ""
    """The lines of a CoNLL-U source, which pass through to CoNLL-U output."""
    column_names: Sequence[tuple[int, str]] = ()
    """For each of `columns`, its number in the source from 1, and its heading or nothing."""
    layers: Mapping[str, Layer] = {}
    """By task, where a model has several."""
    complete: tuple[str, ...] | None = None
    """The only labels whose spans are all marked. None if that holds for every label."""

    def layer(self, name: str) -> "Sentence":
        spans, scores, _, complete = self.layers[name]
        return self._replace(spans=spans, scores=scores, complete=complete, layers={})

    def keeping(self, test: Callable[[Span], object]) -> "Sentence":
        """With only the spans that pass the test."""
        kept = list(map(test, self.spans))
        if all(kept):
            return self
        scores = self.scores and list(compress(self.scores, kept))
        return self._replace(spans=list(compress(self.spans, kept)), scores=scores, tags=None)

    def unknown_words(self) -> set[int]:
        return {word for start, end, label in self.spans if label == UNKNOWN for word in range(start, end)}

    def place(self, word: int = 0) -> str:
        """The file and line of a word, for messages."""
        return f"{self.origin} {self.lines[min(word, len(self.lines) - 1)]}"

    def located(self) -> tuple[str, Offsets]:
        """The text and each word's place in it. Words that came without text are joined by spaces."""
        if self.text is not None and self.offsets is not None:
            return self.text, self.offsets
        starts = accumulate((len(word) + 1 for word in self.words), initial=0)
        return " ".join(self.words), [(start, following - 1) for start, following in pairwise(starts)]

    def character_spans(self) -> tuple[str, list[Span]]:
        """The text, and the spans counted in its code points."""
        if not self.spans:
            return " ".join(self.words) if self.text is None else self.text, []
        text, offsets = self.located()
        return text, [Span(offsets[start][0], offsets[end - 1][1], label) for start, end, label in self.spans]


def without_overlaps(spans: Sequence[Span]) -> Sequence[Span]:
    """The sorted spans that one row of tags can hold: of two that overlap, the longer, and then the earlier."""
    if all(left.end <= right.start for left, right in pairwise(spans)):
        return spans
    taken = bytearray(max(span.end for span in spans))
    kept = []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        # A span that is no shorter cannot lie strictly inside this one, so the two ends tell.
        if not (taken[span.start] or taken[span.end - 1]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)
