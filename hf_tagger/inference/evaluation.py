"""Scoring a model on labelled data."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.loading import given_rules, pipeline
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.log import log
from hf_tagger.scoring.pairing import Paired, pair_up
from hf_tagger.scoring.report import write_report
from hf_tagger.scoring.scores import Scores, check_mode, score_pairs
from hf_tagger.scoring.systems import load_gold


def warn_of_unknown_labels(corpus: Corpus, known: Iterable[str]) -> None:
    if unknown := sorted(set(corpus.labels) - set(known)):
        shown = ", ".join(map(quote, unknown[:10]))
        log.warning(f"Note: {corpus.name} has labels that the model does not, and each counts as a miss: {shown}")


def fitting_layer(tagger: Pipeline, labels: Iterable[str]) -> Pipeline:
    """Of several tasks, the one that has most of these labels."""
    wanted = set(labels)
    layers = [tagger.layer(name) for name in tagger.tasks if name]
    return max(layers, key=lambda layer: len(wanted.intersection(layer.labels)), default=tagger)


def tag_and_pair(tagger: Pipeline, gold: Corpus, mode: str = "conlleval", raw_text: bool = False) -> Paired:
    """The gold sentences beside the model's labels for them."""
    if gold.task != tagger.settings.scheme.task:
        kinds = ["one label a word", "spans"][:: 1 if gold.scheme is WORD_LABELS else -1]
        raise TaggerError(f"{gold.name} has {kinds[0]}, but the model gives {kinds[1]}. Choose a column with --column.")
    if raw_text and not any(sentence.text for sentence in gold):
        raise TaggerError(f"{gold.name} has only words, and no raw text (such as `# text = ` lines) for --raw-text.")
    inputs = (sentence._replace(from_text=True) if raw_text and sentence.text else sentence for sentence in gold)
    predicted = tqdm(
        tagger.predict(inputs), "Tagging", len(gold), leave=False, unit=" sentences", disable=None, delay=2
    )
    return pair_up(gold, Corpus(list(predicted), "the predictions", gold.scheme), mode, tagger.settings.unscored)


def evaluate(
    model: str | os.PathLike[str] | Pipeline,
    data: Any,
    *,
    mode: str = "conlleval",
    train: Any = None,
    raw_text: bool = False,
    lone_sentences: bool = False,
    rules: Any = None,
    layer: str | None = None,
    threshold: float = 0,
    report: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Scores:
    """Score a model on `data`, or on its test split. The options are those of `read_corpus`.

    With `train` data, recall on entities unseen in it is added. With `raw_text`, the model tags each sentence's text
    in place of its given words. With `lone_sentences`, none has its document as context. `rules`, `layer` and
    `threshold` are as for `pipeline`, and `report` names an HTML page to write.
    """
    check_mode(mode)
    reading = ReadOptions(**options)
    gold, seen = load_gold(data, train, reading)
    tagger = model.with_rules(given_rules(rules)) if isinstance(model, Pipeline) else pipeline(model, rules=rules)
    tagger = tagger.with_threshold(threshold) if threshold else tagger
    if layer is not None:
        tagger = tagger.layer(layer)
    elif len(tagger.tasks) > 1 and not isinstance(model, Pipeline):
        tagger = fitting_layer(tagger, gold.labels)
        layer = tagger.layer_name
        log.info(f"Scoring the layer {quote(layer)}. Choose another with --layer.")
    task = tagger.settings.scheme.task
    if reading.task is None and reading.column is None and isinstance(data, str | os.PathLike):
        # The file may have the model's kind of labels in another column.
        for options_tried in (replace(reading, task=task), replace(reading, column=tagger.settings.column)):
            if gold.task != task or (layer and set(gold.labels).isdisjoint(tagger.labels)):
                with suppress(TaggerError):
                    other = load_gold(data, train, options_tried)
                    gold, seen = (gold, seen) if set(other[0].labels).isdisjoint(tagger.labels) else other
    if lone_sentences:
        gold = replace(gold, sentences=[sentence._replace(document=None) for sentence in gold])
    paired = tag_and_pair(tagger, gold, mode, raw_text)
    warn_of_unknown_labels(gold, tagger.labels)
    scores = score_pairs(paired, seen)
    if report is not None:
        write_report(report, paired, scores, None if isinstance(model, Pipeline) else os.fspath(model))
    return scores
