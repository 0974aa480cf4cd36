"""Comparing an export with the model that it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import resources
from itertools import chain
from typing import Any

import numpy as np

from hf_tagger.corpus.chunks import documents
from hf_tagger.corpus.corpus import Corpus, load_corpus
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.sentence import Layer, Sentence, Span
from hf_tagger.errors import TaggerError
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.log import log
from hf_tagger.scoring.pairing import pair_up
from hf_tagger.scoring.scores import measures, score_pairs
from hf_tagger.scoring.tables import percent

MOST_WORDS, _CALIBRATION_WORDS = 30_000, 2000
_CHANGES_A_LOSS = 5
"""Spans that change are near ties, and about as many turn right as wrong. So many more may change than may be lost."""
_FREE_SPANS = 2
"""So many may always differ, or one near tie would decide a check on little data."""
_MOST_DRIFT = {"fp32": 0.001, "int8": 0.15}


def samples(tagger: Pipeline, given: Corpus | None) -> tuple[Corpus, list[Sentence]]:
    """What to check on, and what to calibrate int8 on."""
    if needs := tagger.settings.needs:  # The sample text lacks them, and they cannot be cut with a sentence.
        if given is None:
            raise TaggerError(f"The model needs {needs[0]!r} beside the words. Give --data that has it, to check on.")
        own = [one for one in given if one.words or one.text]
        return replace(given, sentences=_thinned(own, MOST_WORDS)), _thinned(own, _CALIBRATION_WORDS)
    calibration = spread(sample_text("train"), _CALIBRATION_WORDS)
    if given is None:
        return Corpus(with_long_text(sample_text("dev", "test"))), with_long_text(calibration)
    own = [part for one in given for part in ([one] if one.spans else tagger.passages(one))]
    calibration += spread(own, _CALIBRATION_WORDS)
    return replace(given, sentences=spread(own, MOST_WORDS)), with_long_text(calibration)


def _thinned(sentences: list[Sentence], words: int) -> list[Sentence]:
    return sentences[:: sum(len(one.words) for one in sentences) // words + 1]


def sample_text(*splits: str) -> list[Sentence]:
    """Parts of the shipped corpus, without their labels."""
    files = (resources.files("hf_tagger.recipes.quickstart") / f"{split}.conll" for split in splits)
    return [Sentence(one.words) for file in files for one in CorpusReader(str(file), ReadOptions())]


def with_long_text(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentences, and a text that fills several windows."""
    return [*sentences, Sentence(list(chain.from_iterable(one.words for one in sentences[:600]))[:600])]


def spread(sentences: Sequence[Sentence], words: int) -> list[Sentence]:
    """Documents from all over the data, of about so many words together."""
    units = list(documents((part for one in sentences for part in _parts(one, words // 4)), words // 20))
    return list(chain.from_iterable(units[:: sum(len(one.words) for one in sentences) // words + 1]))


def _parts(sentence: Sentence, size: int) -> Iterator[Sentence]:
    for first in range(0, len(sentence.words), size):
        inside = (span for span in sentence.spans if first <= span.start and span.end <= first + size)
        spans = [Span(start - first, end - first, label) for start, end, label in inside]
        yield Sentence(
            sentence.words[first : first + size], spans, document=sentence.document, complete=sentence.complete
        )


def read_data(data: Any, options: ReadOptions) -> Corpus:
    """Labelled if it can be read so, and otherwise as text."""
    if isinstance(data, Corpus):
        return data
    try:
        return load_corpus(data, options, "dev")
    except TaggerError as error:
        text = load_corpus(data, replace(options, labelled=False), "dev")
        log.warning(f"Note: the data is used as text only, as no labels could be read. {error}")
    if not any(one.words or (one.text or "").strip() for one in text):
        raise TaggerError(f"{text.name} has no text to check the export on.")
    return text


def check(original: Pipeline, export: Pipeline, data: Corpus, precision: str, max_loss: float) -> dict[str, Any]:
    """What was measured. Raises if F1 falls by over `max_loss` points, or the two differ too much."""
    found = [list(tagger.predict(data)) for tagger in (original, export)]
    before, after = map(_all_spans, found)
    # This still tells where the model finds no span in the text.
    probe = data[:: len(data) // 50 + 1]
    probe = probe if original.settings.needs else with_long_text(probe)
    wanted, got = (np.concatenate(list(tagger.emissions(probe))) for tagger in (original, export))
    report: dict[str, Any] = {
        "precision": precision,
        "words": sum(len(one.words) for one in data),
        "spans": len(before),
        "agreement": measures(len(before), len(after), len(before & after))["f1"] if before | after else 1.0,
        "drift": float((got - wanted).std() / max(wanted.std(), 1e-6)),
    }
    faults = []
    if report["drift"] > _MOST_DRIFT[precision] * max(max_loss, 1):
        faults.append(f"its scores differ from the model's by {report['drift']:.1%} of their spread")
    if len(before ^ after) / 2 > max(_FREE_SPANS, len(before) * _CHANGES_A_LOSS * max_loss / 100):
        faults.append(f"only {percent(report['agreement'])}% of its spans agree with the model's")
    if data.task == original.settings.scheme.task and not set(data.labels).isdisjoint(original.labels):
        sides = (replace(data, sentences=side) for side in found)
        old, new = (score_pairs(pair_up(data, side, "conlleval", original.settings.unscored)) for side in sides)
        report |= {"original": old, "export": new}
        if old["f1"] - new["f1"] > max(max_loss / 100, _FREE_SPANS / old["support"]):
            faults.append(f"F1 falls from {percent(old['f1'])} to {percent(new['f1'])}")
    if faults:
        remedy = " Leave out --int8, give --data like the model's own, or raise --max-loss." * (precision == "int8")
        raise TaggerError(f"The export fails its check, and is not saved: {'; '.join(faults)}.{remedy}")
    return report


def _all_spans(sentences: Sequence[Sentence]) -> set[tuple[int, str, Span]]:
    return {
        (number, name, span)
        for number, one in enumerate(sentences)
        for name, layer in (one.layers or {"": Layer(one.spans)}).items()
        for span in layer.spans
    }


def format_check(report: dict[str, Any]) -> str:
    lines = [
        f"Checked on {report['words']:,} words: {percent(report['agreement'])}% agreement on the model's "
        f"{report['spans']:,} spans, and scores within {report['drift']:.1%} of their spread"
    ]
    if "export" in report:
        lines.append(f"F1 {percent(report['original']['f1'])} before, and {percent(report['export']['f1'])} after")
    return "\n".join(lines)
