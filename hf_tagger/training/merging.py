"""Joining corpora: those that are each complete for only their own types, and those of several tasks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Layer, Sentence
from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.training.spool import Spool


def merged(corpora: Sequence[tuple[Spool, Corpus]], whole: bool) -> Spool:
    """Each spool comes with what was worked out about its source."""
    labels = {label for spool, _ in corpora for label in spool.labels}

    def sentences() -> Iterator[Sentence]:
        for number, (spool, about) in enumerate(corpora):
            if about.task != corpora[0][1].task:
                raise TaggerError(f"Only one of {about.name} and {corpora[0][1].name} has spans. Name them as `tasks`.")
            complete = _complete(about, spool.labels, labels) if spool.completes == {None} else None
            for one in spool:
                document = None if one.document is None else one.document * len(corpora) + number
                yield one._replace(complete=complete or one.complete, document=document)

    return Spool(sentences(), whole)


def layered(tasks: Mapping[str, tuple[Spool, NDArray[np.bool_]]]) -> Spool:
    """The kept sentences of each task, with their spans as `layers`. Tasks share those that they all label."""
    groups: dict[object, list[str]] = {}
    for name, (spool, kept) in tasks.items():
        groups.setdefault((spool.checksums.tobytes(), kept.tobytes()), []).append(name)

    def sentences() -> Iterator[Sentence]:
        for group, names in enumerate(groups.values()):
            for same in zip(*(compress(*tasks[name]) for name in names), strict=True):
                layers = {name: Layer(one.spans, complete=one.complete) for name, one in zip(names, same, strict=True)}
                document = None if same[0].document is None else same[0].document * len(groups) + group
                yield same[0]._replace(layers=layers, document=document)

    return Spool(sentences(), whole=True)


def judged_on_its_own_types(corpus: Corpus, labels: Collection[str]) -> Corpus:
    """Dev or test data that goes with merged corpora."""
    complete = _complete(corpus, corpus.labels, labels)
    return replace(corpus, sentences=[one._replace(complete=one.complete or complete) for one in corpus])


def _complete(about: Corpus, own: Collection[str], labels: Collection[str]) -> tuple[str, ...] | None:
    if about.scheme is WORD_LABELS or not own or not (absent := sorted(set(labels) - set(own))):
        return None
    log.info(f"{about.name} has no {', '.join(absent[:10])}, so it is taken to say nothing of them.")
    return tuple(sorted(own))
