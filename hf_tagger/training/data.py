"""Reading and checking a run's data, all before the encoder is loaded."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.chunks import documents
from hf_tagger.corpus.corpus import Corpus, load_corpus
from hf_tagger.corpus.options import SPLITS, ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.sources import choose_split, find_splits
from hf_tagger.corpus.tags import OUTSIDE
from hf_tagger.errors import TaggerError, quote, suggest
from hf_tagger.inference.evaluation import warn_of_unknown_labels
from hf_tagger.log import log
from hf_tagger.modeling.location import read_config
from hf_tagger.scoring.scores import span_texts
from hf_tagger.training.hold_out import held_out
from hf_tagger.training.merging import judged_on_its_own_types, layered, merged
from hf_tagger.training.nesting import Nesting
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.spool import Spool, content_of

MAX_LABELS = 2000
_SAMPLE_WORDS = 400_000


@dataclass(frozen=True)
class TrainingSet:
    """The sentences to train on, which stay on disk."""

    spool: Spool
    kept: NDArray[np.bool_]
    unlabelled: Spool | None = None
    """These follow the others."""

    def __iter__(self) -> Iterator[Sentence]:
        return chain(compress(self.spool, self.kept), self.unlabelled or ())

    @property
    def key(self) -> tuple[object, ...]:
        """Changes with any word or label."""
        return self.spool.digest, self.kept.tobytes(), self.unlabelled and self.unlabelled.digest

    @property
    def is_partial(self) -> bool:
        return self.spool.has_unknown or self.spool.completes != {None}

    @property
    def words(self) -> int:
        return int(np.asarray(self.spool.sizes)[self.kept].sum()) + sum(
            self.unlabelled.sizes if self.unlabelled else ()
        )

    @property
    def has_documents(self) -> bool:
        """Whether most sentences share a document with others."""
        sizes = np.diff(self.spool.document_starts, append=len(self.kept))
        return bool(2 * sizes[sizes > 1].sum() > len(self.kept))


@dataclass(frozen=True)
class Data:
    train: TrainingSet
    sample: Corpus
    """All of a small training set, or an even part of a large one."""
    dev: Corpus
    test: Corpus | None
    labels: list[str]
    seen: set[str]
    """The texts of the dev and test spans that are also a span's in training."""
    digests: dict[str, str | None]
    """For each split, a value that changes with any word or label."""
    splits_from_train: list[str]
    """Those that the folder or data set of the training data supplied."""
    nesting: Nesting
    tasks: Mapping[str, "Data"] = field(default_factory=dict)
    """By name, if there are several. Then `train` has all their sentences, with their spans as `layers`."""

    def by_task(self) -> Mapping[str, "Data"]:
        return self.tasks or {"": self}


def keeps_inputs(recipe: Recipe) -> bool:
    """Whether a model of this run may read more of a sentence than its words."""
    with suppress(TaggerError):  # A model that cannot be found is reported when it is loaded.
        return bool(recipe.embedders) or any(
            read_config(name)["hf_tagger"].get("needs") for name in (recipe.model, recipe.teacher) if name
        )
    return False


def load_data(recipe: Recipe) -> Data:
    if not recipe.tasks:
        return _load_task(recipe)
    if recipe.teacher or recipe.class_weights:
        raise TaggerError("With several tasks there can be no teacher, and class_weights are each task's own.")
    # Each task reads the data again.
    recipe = recipe.model_copy(
        update={name: list(own) for name in SPLITS if isinstance(own := getattr(recipe, name), Iterator)}
    )
    tasks = {name: _load_task(own) for name, own in recipe.by_task().items()}
    spool = layered({name: (data.train.spool, data.train.kept) for name, data in tasks.items()})
    first = next(iter(tasks.values()))
    digests = {name: " ".join(data.digests[name] or "" for data in tasks.values()).strip() or None for name in SPLITS}
    sample = replace(first.sample, sentences=[one for data in tasks.values() for one in data.sample])
    labels = [label for data in tasks.values() for label in data.labels]
    train = TrainingSet(spool, np.ones(len(spool.sizes), dtype=bool))
    return replace(first, train=train, sample=sample, labels=labels, digests=digests, tasks=tasks)


def _load_task(recipe: Recipe) -> Data:
    if recipe.train is None:
        raise TaggerError("There is no training data. Give it with --train, or try: hf-tagger train quickstart")
    if recipe.unlabelled is not None and recipe.teacher is None:
        raise TaggerError("Unlabelled text needs a teacher to label it. Use distill.")
    options = recipe.read_options()
    splits = {} if isinstance(recipe.train, Corpus) else find_splits(recipe.train)
    whole = keeps_inputs(recipe)
    spool, about = _spool(choose_split(splits, None, "train") if splits else recipe.train, options, whole)
    if recipe.merge:
        task = {"task": "words"} if about.scheme is WORD_LABELS else {}
        more = [_spool(own.train, own.model_copy(update=task).read_options(), whole) for own in recipe.merged()]
        spool = merged([(spool, about), *more], whole)
    labels = sorted(spool.labels)
    _check_labels(labels, about.name, recipe)

    others: dict[str, Corpus] = {}
    for name in ("dev", "test"):
        source = getattr(recipe, name)
        source = splits.get(name) if source is None and len(splits) > 1 else source
        if source is not None:
            # A small file may not show by itself that its labels are one a word.
            same_task = replace(options, task="words") if about.scheme is WORD_LABELS else options
            same_task = (
                replace(same_task, types=None) if getattr(recipe, name) is not None and recipe.merge else same_task
            )
            corpus = others[name] = load_corpus(source, same_task, name)
            if corpus.task != about.task or ((own := corpus.labels) and set(own).isdisjoint(labels)):
                raise TaggerError(f"{corpus.name} shares no label with {about.name}. Are they in the same --column?")
            warn_of_unknown_labels(corpus, labels)
            others[name] = judged_on_its_own_types(corpus, labels) if recipe.merge else corpus
    supplied = [name for name in others if getattr(recipe, name) is None]
    held = np.zeros(len(spool.sizes), dtype=bool)
    if "dev" not in others:
        held = held_out(spool, about.name)
        others["dev"] = replace(about, sentences=list(compress(spool, held)), name=f"the held-out part of {about.name}")
        log.info(
            f"No dev data was given, so {held.sum():,} of the {len(held):,} training sentences are held out as dev."
        )

    train = TrainingSet(spool, ~held)
    sample, seen, nesting = _survey(train, {text for corpus in others.values() for text in span_texts(corpus)})
    digests: dict[str, str | None] = {"train": spool.digest, "dev": None, "test": None}
    digests |= {
        name: hashlib.sha256(content_of(documents(corpus), whole)).hexdigest() for name, corpus in others.items()
    }
    return Data(
        train,
        replace(about, sentences=sample),
        others["dev"],
        others.get("test"),
        labels,
        seen,
        digests,
        supplied,
        nesting,
    )


def _spool(source: object, options: ReadOptions, whole: bool) -> tuple[Spool, Corpus]:
    """The sentences, and a corpus without them that says what was worked out about their source."""
    if isinstance(source, Corpus):
        return Spool(source, whole), replace(source, sentences=())
    reader = CorpusReader(source, options, "train")
    spool = Spool(reader, whole)
    reader.report()
    return spool, Corpus((), reader.name, reader.scheme, reader.reading.column)


def _check_labels(labels: list[str], name: str, recipe: Recipe) -> None:
    if not labels:
        raise TaggerError(f"{name} has no spans to learn from. If they are in another column, use --column.")
    if len(labels) > MAX_LABELS:
        raise TaggerError(
            f"{name} has {len(labels):,} labels, over the limit of {MAX_LABELS:,}. Is --column the right one?"
        )
    for wrong in sorted(
        {one for own in (recipe, *recipe.merged()) for one in own.read_options().types or ()} - set(labels)
    ):
        raise TaggerError(f"types: {quote(wrong)} is not a label of {name}.{suggest(wrong, labels)}")
    if unknown := sorted(set(recipe.class_weights) - {*labels, OUTSIDE}):
        raise TaggerError(f"class_weights: {quote(unknown[0])} is not a label of {name}.{suggest(unknown[0], labels)}")


def _survey(train: TrainingSet, wanted: set[str]) -> tuple[list[Sentence], set[str], Nesting]:
    """One pass for the sample, the wanted texts that are a span's, and the overlaps."""
    nesting, step = Nesting(), train.words // _SAMPLE_WORDS + 1
    sample, seen = [], set()
    for number, sentence in enumerate(train):
        if number % step == 0:
            sample.append(sentence)
        if sentence.spans:
            nesting.add(sentence)
            seen.update(wanted.intersection(span_texts([sentence])))
    return sample, seen, nesting
