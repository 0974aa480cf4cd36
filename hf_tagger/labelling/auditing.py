"""Finding probable label errors by cross-validation."""

import gc
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hf_tagger.corpus.corpus import Corpus, load_corpus
from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.formats.json_records import to_json
from hf_tagger.corpus.inputs import is_by_predicate
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.decoding.decoder import SpanDecoder
from hf_tagger.errors import TaggerError
from hf_tagger.inference.loading import pipeline
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.labelling.outputs import check_outputs
from hf_tagger.labelling.suspicion import Usage, margins, suspicion
from hf_tagger.log import log
from hf_tagger.scoring.mistakes import find_mistakes
from hf_tagger.scoring.report import in_context, write_page
from hf_tagger.training.data import keeps_inputs
from hf_tagger.training.labels import Labeller
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.run import run_recipe

_MOST_SHOWN = 1000
_NEVER_SEEN = 20.0
"""The log odds against a label that no other fold has, which is most likely a typo."""
_FIXED = ("train", "dev", "test", "merge", "tasks", "teacher", "decoder", "rules", "context", "span_bias")


def audit(
    data: Any,
    *,
    output: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    folds: int = 4,
    **settings: Any,
) -> list[dict[str, Any]]:
    """A record for every sentence, most suspect first. The settings are a recipe's keys, such as `model`."""
    check_outputs([output, report], [data])
    recipe = fold_recipe(settings)
    corpus = load_corpus(data, recipe.read_options(), "train")
    if corpus.task == "spans" and is_by_predicate(corpus.sentences) and not keeps_inputs(recipe):
        recipe = fold_recipe({**settings, "embedders": load_recipe("srl", {}).embedders})
    judged = [
        (index, *rest)
        for tagger, held in fold_taggers(corpus, recipe, folds)
        for index, *rest in judge(tagger, corpus, held)
    ]
    found = ranked(corpus, judged)
    records = [_record(index, corpus[index], proposed, score) for score, index, proposed in found]
    if output is not None:
        with open_text_output(os.fspath(output)) as stream:
            stream.writelines(to_json(record) + "\n" for record in records)
    differing = [(score, corpus[index], spans) for score, index, spans in found if set(spans) != _given(corpus[index])]
    log.info(f"The models would label {len(differing):,} of {len(corpus):,} sentences differently.")
    if report is not None:
        rows = [(score, Path(one.place()).name, _sides(one, spans)) for score, one, spans in differing[:_MOST_SHOWN]]
        write_page(
            report, "audit.html", data=Path(corpus.name).name, rows=rows, differing=len(differing), total=len(corpus)
        )
    return records


def fold_recipe(settings: Mapping[str, Any]) -> Recipe:
    if fixed := [key for key in _FIXED if key in settings]:
        raise TaggerError(f"{fixed[0]} cannot be set in an audit.")
    # A model that has trained for long has learned the errors that recur.
    return load_recipe(
        None, {"schedule": "short", "trainer.eval_strategy": "no", **settings, "decoder": "crf", "context": False}
    )


def fold_taggers(corpus: Corpus, recipe: Recipe, folds: int) -> Iterator[tuple[Pipeline, list[int]]]:
    """For each fold, a tagger that was trained on the others, and the fold's sentences by number."""
    numbers = [index for index, one in enumerate(corpus) if one.words]
    if not 2 <= folds <= len(numbers):
        raise TaggerError(f"The folds number from 2 to that of the sentences, which is {len(numbers):,}, not {folds}.")
    order = np.random.default_rng(recipe.seed).permutation(numbers)
    for fold in range(folds):
        held = sorted(order[fold::folds].tolist())
        rest = replace(corpus, sentences=[corpus[index] for index in sorted({*numbers} - {*held})])
        if not rest.labels:
            raise TaggerError(f"{corpus.name} has too few spans to audit.")
        log.info(f"Fold {fold + 1} of {folds}")
        with tempfile.TemporaryDirectory() as folder:
            given = {"train": rest, "dev": replace(rest, sentences=rest[:1]), "output": Path(folder), "types": None}
            log.addFilter(_is_warning)  # A fold's dev scores and folder mean nothing to the user.
            try:
                run_recipe(recipe.model_copy(update=given), overwrite=False, resume=False)
            finally:
                log.removeFilter(_is_warning)
            gc.collect()  # A trainer and its model refer to each other.
            yield pipeline(folder), held


def _is_warning(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING


def judge(tagger: Pipeline, corpus: Corpus, held: Sequence[int]) -> Iterator[tuple[int, list[Span], list[Any]]]:
    """Each sentence's number, the spans that the tagger proposes, and its `margins`."""
    settings, sentences = tagger.settings, [corpus[index] for index in held]
    labeller = Labeller(settings, {one.complete for one in sentences})
    decode, agreeing = SpanDecoder(settings.tags, settings.scheme, tagger.transitions), labeller.agreeing
    for index, one, emissions in zip(held, sentences, tagger.emissions(sentences), strict=True):
        ids, unknown, given = np.array(labeller(one)), one.unknown_words(), _given(one)
        runs = margins(emissions, tagger.transitions, agreeing[ids] | (ids < 0)[:, None])
        runs += [(*span[:2], _NEVER_SEEN) for span in one.spans if span.label not in (*tagger.labels, UNKNOWN)]
        proposed = [
            span
            for span in decode(emissions, [len(emissions)])[0][0]
            if span in given or (span.label in (one.complete or [span.label]) and unknown.isdisjoint(range(*span[:2])))
        ]
        # The models know no inner spans, so those stand as they are.
        yield index, sorted({*proposed, *(given - set(without_overlaps(sorted(given))))}), runs


def ranked(corpus: Corpus, judged: Sequence[Any]) -> list[tuple[float, int, list[Span]]]:
    """Each sentence's score, number and proposed spans, worst first."""
    own = {index: (proposed, runs) for index, proposed, runs in judged}
    sentences = [one.keeping(lambda span: span.label != UNKNOWN) for one in corpus]
    proposals: list[list[Span]] = [own[index][0] if index in own else [] for index in range(len(corpus))]
    usage = Usage(sentences, proposals)
    found = [
        (suspicion(one, *own[index], usage) if index in own else 0.0, index, proposals[index])
        for index, one in enumerate(sentences)
    ]
    return sorted(found, key=lambda row: (-row[0], row[1]))


def _given(sentence: Sentence) -> set[Span]:
    return {span for span in sentence.spans if span.label != UNKNOWN}


def _record(index: int, sentence: Sentence, proposed: Sequence[Span], score: float) -> dict[str, Any]:
    text = sentence.character_spans()[0]
    given, offered = (
        [{**span._asdict(), "text": text[span.start : span.end]} for span in side.character_spans()[1]]
        for side in (sentence, sentence._replace(spans=proposed))
    )
    place = {"file": sentence.origin.rpartition(", ")[0] or sentence.origin, "line": sentence.lines[0]}
    return {"index": index, **place, "score": score, "text": text, "given": given, "proposed": offered}


def _sides(sentence: Sentence, proposed: Sequence[Span]) -> list[list[Any]]:
    """The differences in context, as given and as proposed."""
    sides: list[list[Any]] = [[], []]
    text, offsets = sentence.located()
    for _, *pair in sorted(find_mistakes({*_given(sentence)}, {*proposed}), key=lambda one: min(filter(None, one[1:]))):
        start, end = min(span[0] for span in pair if span), max(span[1] for span in pair if span)
        for side, span in zip(sides, pair, strict=True):
            side.append(in_context(text, offsets, start, end, span and Span(*span)))
    return sides
