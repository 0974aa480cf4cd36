"""Sentences from a text and spans that point into it, as annotation tools export them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.offsets import on_words, shared
from hf_tagger.corpus.sentence import Offsets, Sentence, Span
from hf_tagger.corpus.splitting.splitter import Splitter
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.errors import TaggerError, quote

_SPLITTER = Splitter()
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Mark(NamedTuple):
    """A span as a file gives it."""

    start: int
    end: int
    label: str
    place: str
    quoted: str | None = None
    """The text that the file says the span covers."""


def annotate(base: Sentence, text: str, marks: Sequence[Mark], notes: Notes, words: Offsets | None = None) -> Sentence:
    """`base` with this text and these spans. Without `words`, the text is cut by the default splitter."""
    spans = []
    offsets = shared(_SPLITTER.split(text)) if words is None else words
    for mark in _in_code_points(text, marks, offsets, notes):
        covered = text[mark.start : mark.end]
        if not 0 <= mark.start <= mark.end <= len(text):
            raise TaggerError(
                f"{mark.place}: the span {mark.start}-{mark.end} is not inside its text of {len(text)} characters. "
                "Offsets count characters from 0, and the end is not included."
            )
        if not covered.strip():
            notes.add("spans that cover no text dropped", mark.place)
            continue
        start, end = mark.end - len(covered.lstrip()), mark.start + len(covered.rstrip())
        if (start, end) != mark[:2]:
            notes.add("spans trimmed of white space", mark.place)
        spans.append(Span(start, end, UNKNOWN if mark.label == "?" else mark.label))
    if len(set(spans)) < len(spans):
        notes.add("texts with a span given twice, which is kept once", base.place())
    sentence = on_words(base._replace(from_text=words is None), text, offsets, spans)
    for _ in range(len(sentence.words) - len(offsets)):
        notes.add("words split where a span starts or ends inside them", base.place())
    return sentence


def from_utf16(text: str) -> Callable[[int], int]:
    """Turns an offset in UTF-16 units, as JavaScript and Java count, into one in code points."""
    doubles = [match.start() + before for before, match in enumerate(_ASTRAL.finditer(text))]
    return lambda offset: offset - bisect_left(doubles, offset)


def _other_counts(text: str) -> Iterator[tuple[str, Callable[[int], int]]]:
    yield "UTF-16 units", from_utf16(text)
    returns = [match.start() - before for before, match in enumerate(re.finditer("\r\n", text))]
    yield "CRLF as one character", lambda offset: offset + bisect_left(returns, offset)
    yield "a byte-order mark, or from 1", lambda offset: offset - 1


def _in_code_points(text: str, marks: Sequence[Mark], words: Offsets, notes: Notes) -> Sequence[Mark]:
    """The marks, recounted if their quoted text proves that the tool counted another way."""

    def misquotes(mark: Mark) -> bool:
        found = text[mark.start : mark.end]
        # Label Studio quotes a line break as a backslash and an n.
        return mark.quoted is not None and found.split() not in (
            mark.quoted.split(),
            mark.quoted.replace("\\n", " ").split(),
        )

    wrong = next(filter(misquotes, marks), None)
    if wrong is None:
        return _by_word_edges(text, marks, words, notes) if marks and not text.isascii() else marks
    for unit, recount in _other_counts(text):
        recounted = [mark._replace(start=recount(mark.start), end=recount(mark.end)) for mark in marks]
        if not any(map(misquotes, recounted)):
            notes.add(f"texts whose offsets count {unit}, recounted", wrong.place)
            return recounted
    raise TaggerError(
        f"{wrong.place}: the span {wrong.start}-{wrong.end} is said to be {quote(wrong.quoted)}, but the text there is "
        f"{quote(text[wrong.start : wrong.end])}. Was the text changed after it was labelled?"
    )


def _by_word_edges(text: str, marks: Sequence[Mark], words: Offsets, notes: Notes) -> Sequence[Mark]:
    """With no quotes to go by, offsets count UTF-16 units if they cut words as code points and fit them as units."""
    if any(mark.quoted for mark in marks) or not _ASTRAL.search(text):
        return marks
    starts, ends = ({word[side] for word in words} for side in (0, 1))
    recount = from_utf16(text)
    recounted = [mark._replace(start=recount(mark.start), end=recount(mark.end)) for mark in marks]
    fits = [all(mark.start in starts and mark.end in ends for mark in reading) for reading in (marks, recounted)]
    if fits != [False, True]:
        return marks
    notes.add("texts whose offsets count UTF-16 units, recounted", marks[0].place)
    return recounted
