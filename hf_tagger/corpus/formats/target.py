"""What every format's writer is given: where to write, in which scheme, and a count of what is lost."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.schemes import IO, WORD_LABELS, Scheme
from hf_tagger.corpus.sentence import Sentence, without_overlaps

_BREAKS = re.compile(r"[\t\n\r\0]")
_PARTS = {
    "spacing": "texts whose spacing",
    "words": "sentences whose division into words",
    "fields": "records whose other fields",
    "columns": "sentences whose other columns",
    "conllu": "sentences whose other CoNLL-U columns and lines",
    "document": "sentences whose document boundaries",
    "scores": "sentences whose scores",
    "layers": "sentences whose further layers (--layer chooses one)",
    "record": "texts with no words, which",
}


@dataclass(frozen=True)
class Target:
    file: str
    scheme: Scheme
    notes: Notes
    column: str | None
    """Where the labels came from, for formats that have a place for each kind."""
    span_scheme: Scheme
    """The scheme that was asked for. It is not `scheme` where the labels are one a word."""

    def counting_losses(self, sentences: Iterable[Sentence], holds: set[str]) -> Iterator[Sentence]:
        """The sentences that can be written. `holds` names the parts that the format has a place for."""
        for sentence in sentences:
            has = {
                "spacing": "spacing" not in holds and sentence.text not in (None, " ".join(sentence.words)),
                "words": not sentence.from_text,
                "fields": sentence.fields and not (sentence.conllu and "conllu" in holds),
                "columns": sentence.columns,
                "conllu": sentence.conllu,
                "document": sentence.document is not None,
                "scores": sentence.scores,
                "layers": sentence.layers,
                "record": not sentence.words,
            }
            for part, present in has.items():
                if present and part not in holds:
                    self.notes.add(f"{_PARTS[part]} the output format cannot hold", sentence.place())
            if sentence.words or "record" in holds:
                yield sentence

    def tags(self, sentence: Sentence) -> list[str]:
        spans = self.notes.flat_spans(sentence)
        if self.scheme is IO:
            for left, right in pairwise(spans):
                if left.end == right.start and left.label == right.label:
                    self.notes.add("touching spans that IO tags merge into one", sentence.place(right.start))
        return self.scheme.encode(spans, len(sentence.words))

    def layer_tags(self, sentence: Sentence) -> dict[str, list[str]]:
        return {
            name: (WORD_LABELS if layer.labels_words else self.span_scheme).encode(
                without_overlaps(layer.spans), len(sentence.words)
            )
            for name, layer in sentence.layers.items()
        }

    def one_line(self, cells: Iterable[str], sentence: Sentence) -> list[str]:
        """The cells without the characters that end a cell or a line."""
        cells = list(cells)
        if not _BREAKS.search("".join(cells)):
            return cells
        self.notes.add("sentences with a tab or line break in a word or label, written as a space", sentence.place())
        return [_BREAKS.sub(" ", cell) for cell in cells]
