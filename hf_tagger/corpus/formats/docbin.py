"""spaCy's `DocBin` files."""

from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import IO, Any

from hf_tagger.corpus.files import open_output
from hf_tagger.corpus.formats.conllu import UPOS
from hf_tagger.corpus.formats.standoff import Mark, annotate
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.errors import TaggerError, first_line, missing_extra, quote

SPAN_GROUP = "sc"
"""spaCy's default key for spans that may overlap."""


def import_spacy() -> ModuleType:
    try:
        import spacy
    except ImportError:
        raise missing_extra("DocBin files need spaCy", "spacy") from None
    return spacy


def read_docbin(stream: IO[bytes], reading: Reading) -> Iterator[Sentence]:
    spacy = import_spacy()
    try:
        docs = spacy.tokens.DocBin().from_bytes(stream.read())
        # Which annotation is the label depends on all the documents, so they are unpacked twice.
        held: set[str] = set()
        same = {"ents", SPAN_GROUP}
        first = ["pos", "tag"] if reading.options.task == "words" else []
        for doc in docs.get_docs(spacy.vocab.Vocab()):
            held.update(_annotations(doc))
            if set(doc.ents) != set(doc.spans.get(SPAN_GROUP, ())):
                same.clear()
            if set() < set(doc.ents) < set(doc.spans.get(SPAN_GROUP, ())) and not first:
                first = [SPAN_GROUP]  # The entities are only the flat part of these spans.
    except Exception as error:  # A damaged file raises whatever its zlib, msgpack and numpy layers do.
        raise TaggerError(f"{reading.name} is not a readable DocBin: {first_line(error)}") from None
    usual = next((name for name in (*first, "ents", SPAN_GROUP, "pos", "tag", *sorted(held)) if name in held), "ents")
    column = str(reading.options.column or usual)
    if column not in (*held, "ents"):
        raise TaggerError(f"{reading.name}: no {quote(column)}. --column takes {', '.join(sorted({*held, 'ents'}))}.")
    for other in sorted(held - {column, *same}) if reading.options.labelled else ():
        reading.notes.add(f"other annotations, not read (--column {other} reads it)", reading.name)
    reading.column, reading.layout = column, f"labels in {column}"
    for number, doc in enumerate(docs.get_docs(spacy.vocab.Vocab()), 1):
        base = Sentence((), origin=f"{reading.name}, document", lines=(number,))
        if doc.cats or doc.user_data:
            reading.notes.add("documents whose categories or user data are left out", base.place())
        tokens = [token for token in doc if not token.text.isspace()]
        offsets = [(token.idx, token.idx + len(token)) for token in tokens]
        marks, tags = [], None
        if reading.options.labelled and column in ("pos", "tag"):
            tags = [getattr(token, f"{column}_") for token in tokens]
        elif reading.options.labelled:
            spans = doc.ents if column == "ents" else doc.spans.get(column, ())
            marks = [Mark(span.start_char, span.end_char, span.label_ or column, base.place()) for span in spans]
        yield annotate(base, doc.text, marks, reading.notes, offsets)._replace(tags=tags)


def _annotations(doc: Any) -> Iterator[str]:
    yield from (name for name, group in doc.spans.items() if len(group))
    yield from (name for name in ("pos", "tag") if doc.has_annotation(name.upper()) and len(doc))
    yield from ["ents"] if doc.ents else []


def write_docbin(sentences: Iterable[Sentence], target: Target) -> None:
    """Spans go to `ents`, and with any overlaps to the span group. Word labels go to `tag`, and UPOS to `pos` too."""
    spacy = import_spacy()
    vocabulary, docs = spacy.vocab.Vocab(), spacy.tokens.DocBin()
    for sentence in target.counting_losses(sentences, {"spacing", "words", "record"}):
        words, spaces, places = _tokens(sentence)
        doc = spacy.tokens.Doc(vocabulary, words, spaces)
        if target.scheme is WORD_LABELS:
            for place, label in zip(places, target.tags(sentence), strict=True):
                doc[place].tag_ = label
        else:
            made = {
                span: spacy.tokens.Span(doc, places[span.start], places[span.end - 1] + 1, span.label)
                for span in sentence.spans
            }
            doc.ents = [made[span] for span in without_overlaps(sentence.spans)]
            doc.spans[SPAN_GROUP] = list(made.values())
        if all(token.tag_ in UPOS for token in doc if not token.text.isspace()):
            for token in doc:
                token.pos_ = token.tag_
        docs.add(doc)
    with open_output(target.file) as stream:
        stream.write(docs.to_bytes())


def _tokens(sentence: Sentence) -> tuple[list[str], list[bool], list[int]]:
    """spaCy's words and spaces, in which other white space is a token, and the token number of each of our words."""
    text, offsets = sentence.located()
    words: list[str] = []
    spaces: list[bool] = []
    places = []
    done = 0
    for start, end in (*offsets, (len(text), len(text))):
        if words and text[done:start].startswith(" "):
            spaces[-1], done = True, done + 1
        parts = [part for part in (text[done:start], text[start:end]) if part]
        words += parts
        spaces += [False] * len(parts)
        places.append(len(words) - 1)
        done = end
    return words, spaces, places[:-1]
