"""Picking the texts most worth labelling next."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import Any

from tqdm import tqdm

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.files import split_suffix
from hf_tagger.corpus.formats import names
from hf_tagger.corpus.formats.names import plain_name
from hf_tagger.corpus.formats.record_shapes import holds_spans, is_list
from hf_tagger.corpus.inputs import PREDICATE, column_of, with_predicate
from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.writing import Writer
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.loading import pipeline
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.labelling.choosing import best_first, doubtful_words
from hf_tagger.labelling.outputs import check_outputs
from hf_tagger.log import log
from hf_tagger.modeling.settings import Settings


def suggest(
    model: str | os.PathLike[str] | Pipeline,
    unlabelled: Any,
    *,
    count: int = 100,
    exclude: Iterable[Any] = (),
    output: str | os.PathLike[str] | None = None,
    to: str | None = None,
    layer: str | None = None,
    **options: Any,
) -> Corpus:
    """The `count` best texts, best first, with the model's spans. `exclude` lists data that is already labelled.

    `output` is written for Label Studio if it ends in .json, and otherwise for doccano, unless `to` names a format.
    """
    if not (isinstance(count, int) and count > 0):
        raise TaggerError(f"The count is a whole number from 1, not {quote(count)}.")
    exclude = [exclude] if isinstance(exclude, str | os.PathLike | Corpus) else list(exclude)
    check_outputs([output], [unlabelled, *exclude])
    is_lines = output is not None and split_suffix(os.fspath(output))[0] in ("", ".jsonl")
    writer = None if output is None else Writer(output, to or ("doccano" if is_lines else None), "BIO", default=None)
    reader = CorpusReader(unlabelled, ReadOptions(**options, labelled=False), "train")
    tagger = model if isinstance(model, Pipeline) else pipeline(model)
    tagger = tagger if layer is None else tagger.layer(layer)

    by_predicate = PREDICATE in tagger.settings.needs  # Then the labels may be all that shows it.
    done = (one for source in exclude for one in CorpusReader(source, ReadOptions(labelled=by_predicate), "train"))
    texts = list(_new(reader, done, by_predicate))
    reader.report()
    if not texts:
        raise TaggerError(f"{reader.name} has no text that is not already labelled.")
    own, given = tee((number, part) for number, one in enumerate(texts) for part in _parts(tagger, one))
    doubted, lengths = [dict[str, float]() for _ in texts], [0] * len(texts)
    doubts = tagger.doubts(part for _, part in given)
    for (number, part), found in zip(own, tqdm(doubts, "Reading", leave=False, disable=None, delay=2), strict=True):
        doubted[number] |= doubtful_words(part.words, found.tolist())
        lengths[number] += len(part.words)
    chosen = [
        one._replace(layers={}) for one in tagger.predict(texts[n] for n in islice(best_first(doubted, lengths), count))
    ]
    log.info(f"Chose {len(chosen):,} of {len(texts):,} texts, with {sum(len(one.words) for one in chosen):,} words")
    if writer:
        written = (
            _without_old_labels(one, _inputs(one, tagger.settings, writer.format), writer.notes) for one in chosen
        )
        writer.write(written, tagger.settings.scheme, tagger.settings.column)
        writer.notes.show()
    return Corpus(chosen, "the suggestions", tagger.settings.scheme)


def _inputs(sentence: Sentence, settings: Settings, format: str) -> dict[str, Any]:
    """What a record must hold besides its text, for the model to be trained on it once it is corrected."""
    if not (settings.needs and settings.architecture and format in ("jsonl", "doccano", "label-studio")):
        return {}
    columns = [spec for spec in settings.architecture["embedders"] if spec["type"] == "column"]
    inputs = {spec["name"]: column_of(sentence, spec["name"], spec["number"]) for spec in columns}
    return inputs if format == "jsonl" else {"tokens": sentence.words, **inputs}


def _without_old_labels(sentence: Sentence, inputs: dict[str, Any], notes: Notes) -> Sentence:
    """In the corrected export, they could be read in place of the new ones."""

    def are_labels(key: str, value: Any) -> bool:
        is_tags = plain_name(key) in names.TAGS and is_list(value) and len(value) == len(sentence.words) > 1
        return is_tags or (plain_name(key) in names.SPANS and holds_spans(value))

    kept = {key: value for key, value in sentence.fields.items() if key in inputs or not are_labels(key, value)}
    if len(kept) < len(sentence.fields):
        notes.add("records whose old labels are left out", sentence.place())
    return sentence._replace(fields=kept | inputs)


def _parts(tagger: Pipeline, text: Sentence) -> list[Sentence]:
    return tagger.passages(text) if text.from_text else [text]


def _content(sentence: Sentence) -> str:
    """The same however the text was split or spaced."""
    return "".join("".join(sentence.words if sentence.text is None else sentence.text).split())


def _new(sentences: Iterable[Sentence], old: Iterable[Sentence], by_predicate: bool) -> Iterator[Sentence]:
    def key(sentence: Sentence) -> tuple[str, object]:
        return _content(sentence), by_predicate and sentence.fields.get(PREDICATE)

    if by_predicate:
        sentences, old = map(with_predicate, sentences), map(with_predicate, old)
    seen = set(map(key, old))
    for sentence in sentences:
        if (own := key(sentence))[0] and own not in seen:
            seen.add(own)
            yield sentence._replace(document=None)
