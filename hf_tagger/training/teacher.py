"""A teacher's marginals for every training word. They belong to words, so the student's tokenizer may be any."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from hf_tagger.corpus.files import checksum_of
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.decoding.decoder import Transitions, marginals
from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.encoding.packing import Row
from hf_tagger.errors import TaggerError
from hf_tagger.inference.evaluation import fitting_layer, warn_of_unknown_labels
from hf_tagger.inference.loading import pipeline
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.log import log
from hf_tagger.modeling.decoders.softmax import TEMPERATURE
from hf_tagger.modeling.location import CONFIG, model_file
from hf_tagger.training.cache import cache_file, filling
from hf_tagger.training.data import Data, keeps_inputs
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.spool import Spool

_WEIGHTS = (".safetensors", ".bin", ".onnx", ".data")


class Teacher:
    def __init__(self, name: str, recipe: Recipe, data: Data, device: str) -> None:
        self._tagger: Pipeline | None = fitting_layer(pipeline(name, "cpu" if device == "cpu" else None), data.labels)
        theirs, self.transitions = self._tagger.settings, self._tagger.transitions
        if theirs.decoder == SPAN_DECODER:
            raise TaggerError(f"{name} has the span decoder, which gives no tags to teach with.")
        # A stock model may have several outputs that all mean O. The student has one.
        self.settings = replace(theirs, tags=list(dict.fromkeys(theirs.tags)), calibration=None)
        self._merging = np.equal.outer(np.array(theirs.tags), np.array(self.settings.tags))
        if self.settings.scheme.task != data.sample.task or set(data.labels).isdisjoint(self._tagger.labels):
            raise TaggerError(f"{name} knows none of the labels of {data.sample.name}. Is --column the right one?")
        warn_of_unknown_labels(data.sample, self._tagger.labels)
        extra = None if recipe.unlabelled is None else _unlabelled(recipe, self._tagger)
        self.data = replace(data, train=replace(data.train, unlabelled=extra))
        config = model_file(name, CONFIG)
        files = [config, *sorted(file for file in config.parent.iterdir() if file.suffix in _WEIGHTS)]
        self.digest = [*map(checksum_of, files), extra and extra.digest]
        self.file = cache_file(__file__, ".marginals", self.digest, self.data.train.key, TEMPERATURE)

    def mark(self) -> None:
        """Score the training words, unless an earlier run did, and then let go of the teacher's network."""
        train, tags = self.data.train, len(self.settings.tags)
        assert self._tagger is not None
        if not (self.file.is_file() and self.file.stat().st_size == 2 * tags * train.words):
            log.info(f"The teacher is scoring {train.words:,} words")
            softened = Transitions(*(part / TEMPERATURE for part in self.transitions))
            bar = tqdm(desc="Teacher", total=train.words, leave=False, unit=" words", disable=None)
            with filling(self.file) as stream, bar:
                for emissions in self._tagger.emissions(train):
                    arrays = softened.chain(emissions / TEMPERATURE, [len(emissions)])
                    odds = marginals(arrays) if len(self._merging) == tags else marginals(arrays) @ self._merging
                    stream.write(odds.astype("<f2").tobytes())
                    bar.update(len(emissions))
        self._marginals, self._tagger = np.memmap(self.file, "<f2", "r", shape=(train.words, tags)), None

    def targets(self, rows: Sequence[Row], is_word: NDArray[np.bool_]) -> NDArray[np.float32]:
        """(R, K, T) for a batch of these rows."""
        targets = np.zeros((*is_word.shape, len(self.settings.tags)), np.float32)
        if rows:
            found = [self._marginals[one.first_word :][: one.word_count] for row in rows for one in row]
            rounded = np.concatenate(found, dtype=np.float32)
            targets[is_word] = rounded / rounded.sum(1, keepdims=True)
        return targets


def _unlabelled(recipe: Recipe, teacher: Pipeline) -> Spool:
    reader = CorpusReader(recipe.unlabelled, ReadOptions(encoding=recipe.encoding, labelled=False), "train")
    # A text's passages are a document, as they will be when the student tags it.
    passages = (
        passage._replace(document=-number if text.document is None else text.document)
        for number, text in enumerate(reader, 1)
        for passage in (teacher.passages(text) if text.from_text else [text])
    )
    spool = Spool(passages, keeps_inputs(recipe))
    reader.report()
    if not spool.sizes:
        raise TaggerError(f"{reader.name} has no text.")
    return spool
