"""A corpus held in memory."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.chunks import documents
from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.schemes import BIO, Scheme
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import UNKNOWN


@dataclass(frozen=True)
class Corpus(Sequence[Sentence]):
    """A sequence of sentences, with what was worked out about their source."""

    sentences: Sequence[Sentence] = field(repr=False)
    name: str = "the data"
    scheme: Scheme = BIO
    """The scheme of the source's tags, or `WORD_LABELS`."""
    column: str | None = None
    summary: str = ""
    invalid_sequences: int = 0
    notes: Notes = field(default_factory=Notes, repr=False)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sentence]: ...
    def __getitem__(self, index: int | slice) -> Sentence | Sequence[Sentence]:
        return self.sentences[index]

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def task(self) -> str:
        return self.scheme.task

    @property
    def labels(self) -> list[str]:
        return sorted({span.label for sentence in self.sentences for span in sentence.spans} - {UNKNOWN})

    def without(self, labels: Collection[str]) -> "Corpus":
        """The same sentences, less the spans that have these labels."""
        if not labels:
            return self
        return replace(self, sentences=[one.keeping(lambda span: span.label not in labels) for one in self.sentences])

    @property
    def documents(self) -> list[list[Sentence]]:
        """The sentences by document. Where the source marks none, each sentence is its own."""
        return list(documents(self.sentences, longest=math.inf))


@collector_paused()
def load_corpus(source: Any, options: ReadOptions, preferred_split: str | None = None) -> Corpus:
    if isinstance(source, Corpus):
        return source
    reader = CorpusReader(source, options, preferred_split)
    sentences = list(reader)
    reader.report()
    return Corpus(
        sentences,
        reader.name,
        reader.scheme,
        reader.reading.column,
        reader.summary(),
        reader.tags.invalid_sequences,
        reader.notes,
    )


def read_corpus(source: Any, **options: Any) -> Corpus:
    """Read a file, folder, URL, Hub data set, `datasets.Dataset`, pandas frame or list.

    The options are those of `ReadOptions`: format, column, word_column, scheme, task, labels, encoding, split,
    repair, types, unknown.
    """
    return load_corpus(source, ReadOptions(**options))
