"""Scoring and comparing predictions that are already made, by any system."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.corpus import Corpus, load_corpus
from hf_tagger.corpus.files import open_input, split_suffix
from hf_tagger.corpus.inputs import is_by_predicate
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.sources import Split, choose_split, display_name, find_splits
from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.scoring.comparison import compare_pairs
from hf_tagger.scoring.pairing import pair_tag_lists, pair_up
from hf_tagger.scoring.report import write_report
from hf_tagger.scoring.scores import Scores, check_mode, score_pairs, span_texts

_ENOUGH_SENTENCES = 1000


@collector_paused()
def score(
    gold: Any,
    predicted: Any = None,
    *,
    mode: str = "conlleval",
    train: Any = None,
    report: str | os.PathLike[str] | None = None,
    predicted_column: str | int | None = None,
    unscored: Collection[str] = (),
    **options: Any,
) -> Scores:
    """Score predictions. Both sides are any data, or both are lists of tags. The options are those of `read_corpus`.

    Without `predicted`, the last two columns of `gold` are the gold and the predicted tags. Spans with a label in
    `unscored` count on neither side.
    """
    check_mode(mode)
    reading = ReadOptions(**options)
    if _are_tag_lists(gold, predicted):
        _refuse_with_tag_lists(train=train, report=report, unscored=unscored or None)
        return score_pairs(pair_tag_lists(gold, predicted, mode, reading))
    if predicted is None:
        with _rereadable(gold) as both:
            guess = load_corpus(both, replace(reading, column=predicted_column, predicted=True), "test")
            task = "words" if guess.task == "words" else reading.task
            truth, seen = load_gold(both, train, replace(reading, task=task, other_column=guess.column))
    else:
        truth, seen = load_gold(gold, train, reading)
        guess = _load_predicted(predicted, truth, reading, predicted_column)
    paired = pair_up(truth, guess, mode, _left_out(unscored, truth))
    scores = score_pairs(paired, seen)
    if report is not None:
        write_report(report, paired, scores)
    return scores


@collector_paused()
def compare(
    gold: Any,
    a: Any,
    b: Any,
    *,
    mode: str = "conlleval",
    predicted_column: str | int | None = None,
    unscored: Collection[str] = (),
    **options: Any,
) -> Scores:
    """Test whether the predictions `a` and `b` really differ in F1, overall and by type."""
    check_mode(mode)
    reading = ReadOptions(**options)
    if _are_tag_lists(gold, a, b):
        _refuse_with_tag_lists(unscored=unscored or None)
        return {
            "names": {"a": "a", "b": "b"},
            **compare_pairs(*(pair_tag_lists(gold, side, mode, reading) for side in (a, b))),
        }
    truth = load_corpus(gold, reading, "test")
    systems = [_load_predicted(system, truth, reading, predicted_column) for system in (a, b)]
    unscored = _left_out(unscored, truth)
    result = compare_pairs(*(pair_up(truth, system, mode, unscored) for system in systems))
    return {"names": {"a": systems[0].name, "b": systems[1].name}, **result}


def load_gold(data: Any, train: Any, options: ReadOptions) -> tuple[Corpus, set[str] | None]:
    """The gold corpus, and the texts of the training spans if such data is given or `data` has that split too."""
    if not isinstance(data, Corpus):
        splits = find_splits(data)
        data = choose_split(splits, options.split, "test")
        if train is None and splits.get("train") is not data:
            train = splits.get("train")
    gold = load_corpus(data, options)
    if train is None:
        return gold, None
    return gold, set(span_texts(load_corpus(train, replace(options, split=None, task=gold.task), "train")))


def _load_predicted(data: Any, gold: Corpus, options: ReadOptions, column: str | int | None) -> Corpus:
    suffixes = [split_suffix(os.fspath(name))[0] for name in (data, gold.name) if isinstance(name, str | os.PathLike)]
    alike = len(suffixes) == 2 and suffixes[0] == suffixes[1]
    # Elsewhere the gold column is not looked for: predictions often carry it along, and it would score 100.
    if column is None and alike and suffixes[0].startswith(".conllu"):
        column = gold.column
    own = replace(options, column=column, task=gold.task, predicted=True)
    own = own if alike else replace(own, format=None, word_column=None)
    predicted = load_corpus(data, own, "test")
    if column is None and (wanted := gold.labels) and (found := predicted.labels) and set(wanted).isdisjoint(found):
        # That was some other layer. If the files are laid out alike, the predictions stand where the gold labels do.
        if alike and options.column and len(predicted[0].columns) == len(gold[0].columns):
            return load_corpus(data, replace(own, column=options.column), "test")
        log.warning(f"Note: {predicted.name} shares no label with {gold.name}. Is --predicted-column needed?")
    return predicted


def _left_out(unscored: Collection[str], gold: Corpus) -> Collection[str]:
    if not unscored and gold.task == "spans" and is_by_predicate(gold.sentences[:_ENOUGH_SENTENCES]):
        log.warning(f"Note: {gold.name} has semantic roles. To score them as `evaluate` does, give --unscored V.")
    return [label.strip() for label in unscored.split(",")] if isinstance(unscored, str) else unscored


def _refuse_with_tag_lists(**given: Any) -> None:
    for name, value in given.items():
        if value is not None:
            raise TaggerError(f"`{name}` does not go with bare lists of tags. Give records with tokens and tags.")


def _are_tag_lists(*sides: Any) -> bool:
    def is_one(side: Any) -> bool:
        if not isinstance(side, list | tuple) or not {*map(type, side)} <= {list, tuple, np.ndarray}:
            return False
        return bool(side) and all(isinstance(tag, str | Integral) for tags in side[:5] for tag in tags)

    return all(map(is_one, sides))


@contextmanager
def _rereadable(data: Any) -> Iterator[Any]:
    """The data, copied aside if it is a pipe or an iterator."""
    is_pipe = isinstance(data, str | os.PathLike) and (data == "-" or Path(data).is_fifo())
    if not is_pipe:
        yield list(data) if isinstance(data, Iterator) else data
        return
    with tempfile.NamedTemporaryFile() as copy, open_input("-" if data == "-" else Path(data), str(data)) as stream:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Split(display_name(os.fspath(data)), (Path(copy.name),))
