"""Streaming a split's sentences, with their tags turned into spans."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from hf_tagger.corpus.files import open_input, split_suffix
from hf_tagger.corpus.formats.detection import read_stream
from hf_tagger.corpus.formats.frames import read_python
from hf_tagger.corpus.options import Reading, ReadOptions
from hf_tagger.corpus.schemes import WORD_LABELS, Scheme
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.corpus.sources import choose_split, display_name, find_splits
from hf_tagger.corpus.tag_reader import TagReader, by_sentence
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.errors import TaggerError
from hf_tagger.log import log

BATCH_WORDS = 200_000
_RUNNING_TEXT = ("columns", "conllu")
_SHARD = re.compile(r"\d+-of-\d+[^/]*$")


class CorpusReader:
    """Reads its source once, a batch at a time. The first batch decides the task, as soon as the reader is made.

    The notes are complete when it is exhausted.
    """

    def __init__(self, source: Any, options: ReadOptions, preferred_split: str | None = None) -> None:
        self._split = choose_split(find_splits(source), options.split, preferred_split)
        self._options = options
        self.reading = Reading(self._split.name, options)
        self.name, self.notes = self._split.name, self.reading.notes
        self.tags = TagReader(options, self.notes)
        self.sentence_count = self.word_count = 0
        self._rest = self._given()
        self._batch = self._next_batch()
        if options.labelled and not self.word_count:
            self.notes.show()
            raise TaggerError(f"{self.name} holds no labelled sentences.")
        if options.labelled and options.task == "words" and self.tags.style is None:
            # An annotation tool has only spans to say it with.
            if 2 * sum(len(one.spans) for one in self._batch) <= self.word_count:
                raise TaggerError(f"{self.name} holds spans, not one label a word.")
            self.tags.scheme = WORD_LABELS

    @property
    def scheme(self) -> Scheme:
        return self.tags.scheme

    def __iter__(self) -> Iterator[Sentence]:
        while self._batch:
            is_spanned = self.scheme is WORD_LABELS and self.tags.style is None
            yield from map(_one_label_a_word, self._batch) if is_spanned else self._batch
            self._batch = self._next_batch()

    def summary(self) -> str:
        """What was decided, in a few words."""
        parts = [self.reading.format, self.reading.layout]
        if self._options.labelled:
            spans = f"spans in {self.scheme.name}" if self.tags.style else "spans"
            parts.append("one label a word" if self.scheme is WORD_LABELS else spans)
        return "; ".join(filter(None, parts))

    def report(self) -> None:
        """Tell the user what was read and what was noted."""
        size = f"{self.sentence_count:,} sentences" + (f", {self.word_count:,} words" if self.word_count else "")
        log.info(f"Read {self.name}: {size} ({self.summary()})")
        self.notes.show()

    def _given(self) -> Iterator[Sentence]:
        """The sentences as their format gives them. No document reaches across files."""
        if not self._split.files:
            yield from read_python(self._split.data, self.reading)
        documents = 0
        for file in self._split.files:
            self.reading.name = name = display_name(file)
            with open_input(file, name) as stream:
                sentences = read_stream(stream, split_suffix(name)[0], self.reading)
                if len(self._split.files) == 1:
                    yield from sentences
                    return
                first = documents
                # Records and lines of text are each their own, and so are a shard's sentences.
                is_document = self.reading.format in _RUNNING_TEXT and not _SHARD.search(name)
                for sentence in sentences:
                    if is_document or sentence.document is not None:
                        documents = first + (sentence.document or 0) + 1
                        sentence = sentence._replace(document=documents - 1)
                    yield sentence

    def _next_batch(self) -> list[Sentence]:
        batch, size = [], 0
        for sentence in self._rest:
            batch.append(sentence)
            size += len(sentence.words)
            if size + len(batch) >= (BATCH_WORDS if self._options.labelled else 1):
                break
        self.sentence_count += len(batch)
        self.word_count += size
        if self._options.types is not None:
            batch = [sentence._replace(complete=tuple(sorted(self._options.types))) for sentence in batch]
        for sentence in batch:
            if sentence.spans and any(left.end > right.start for left, right in pairwise(sentence.spans)):
                self.notes.add("texts with overlapping spans", sentence.place())
        if not any(sentence.tags for sentence in batch):
            return batch
        found = self.tags([sentence.tags or () for sentence in batch], lambda number, word: batch[number].place(word))
        return [
            sentence if sentence.tags is None else self._labelled(sentence, tuple(found.tags[start:end]), spans)
            for sentence, (start, end), spans in zip(
                batch, pairwise(found.bounds.tolist()), by_sentence(found), strict=True
            )
        ]

    def _labelled(self, sentence: Sentence, tags: tuple[str, ...], spans: list[Span]) -> Sentence:
        if sentence.spans and sentence.spans != spans and self.scheme is not WORD_LABELS:
            # The record has both. Its spans may say more than tags can, but must not say something else.
            if WORD_LABELS.encode(without_overlaps(sentence.spans), len(tags)) != WORD_LABELS.encode(spans, len(tags)):
                raise TaggerError(f"{sentence.place()}: the tags and the spans disagree. Choose one with --column.")
            return sentence._replace(tags=None)
        return sentence._replace(tags=tags, spans=spans)


def _one_label_a_word(sentence: Sentence) -> Sentence:
    labels = {word: label for start, end, label in without_overlaps(sentence.spans) for word in range(start, end)}
    return sentence._replace(spans=[Span(at, at + 1, labels.get(at, UNKNOWN)) for at in range(len(sentence.words))])
