"""The training set as packed rows, in a memory-mapped `datasets` file that later runs reuse."""

import dataclasses
import inspect
import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import datasets
import pyarrow as pa

from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.chunks import chunks, documents
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.encoder import UNLABELLED
from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.encoding.windows import Window
from hf_tagger.modeling.base import AnyTagger, Head
from hf_tagger.modeling.decoders.spans import SpanPairDecoder
from hf_tagger.training.cache import cache_file, filling
from hf_tagger.training.data import Data
from hf_tagger.training.labels import Labeller
from hf_tagger.training.spool import CHUNK_WORDS

LONE_SHARE = 0.25
"""The part of each document that is trained on as lone sentences, so that the model does not come to need context."""
_END = b"\xff" * 4 + b"\0" * 4
"""Ends an Arrow stream. Arrow itself reads one that was cut between batches without complaint."""
_SHORTS, _IDS = pa.list_(pa.int16()), pa.list_(pa.int32())
_TYPES = {"pieces": _IDS, "first_word": pa.int64(), "opens": pa.bool_(), "closes": pa.bool_()}
_TYPES |= dict.fromkeys(("starts", "ends", "labels", "breaks"), _SHORTS)
_WORD_TYPES = _TYPES | {"lead": pa.int16(), "spellings": pa.list_(pa.string())}
_WORD_TYPES |= dict.fromkeys(("seen_starts", "seen_ends"), _SHORTS) | dict.fromkeys(
    ("labels", "features"), pa.list_(_IDS)
)


class StoredRows:
    def __init__(self, tagger: AnyTagger, data: Data) -> None:
        settings, self._kind = tagger.settings, tagger.encoder.window_type
        tasks = [(own.tags, own.scheme.name, own.decoder_options.get("depth")) for own in settings.by_layer().values()]
        layout = tasks, settings.window, settings.context, tagger.encoder.packs, tagger.encoder.key
        self.file = cache_file(
            __file__, ".arrow", inspect.getsource(Labeller), data.train.key, tagger.tokenizer, layout
        )
        self._dataset = self._open() or self._build(tagger, data)
        self.lengths = self._dataset.data.column("length").to_numpy()

    def take(self, numbers: Sequence[int]) -> list[Row]:
        return [[self._kind(**window) for window in row] for row in self._dataset[list(numbers)]["windows"]]

    def _open(self) -> datasets.Dataset | None:
        """None if the file is missing or cut short."""
        with suppress(OSError, pa.ArrowException), self.file.open("rb") as stream:
            stream.seek(-len(_END), os.SEEK_END)
            if stream.read() == _END:
                return datasets.Dataset.from_file(str(self.file))
        return None

    def _build(self, tagger: AnyTagger, data: Data) -> datasets.Dataset:
        types = _TYPES if self._kind is Window else _WORD_TYPES
        names = [entry.name for entry in dataclasses.fields(self._kind)]
        schema = pa.schema(
            {"windows": pa.list_(pa.struct({name: types[name] for name in names})), "length": pa.int32()}
        )
        with filling(self.file) as stream, pa.ipc.new_stream(stream, schema) as writer:
            for batch in _batches(tagger, data, names, schema):
                writer.write_batch(batch)
        return datasets.Dataset.from_file(str(self.file))


def _batches(tagger: AnyTagger, data: Data, names: Sequence[str], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """A window's `first_word` counts through the whole training set."""
    encoder, draws, earlier = tagger.encoder, random.Random(0), 0
    labels_of = _labels(tagger, data)
    is_labelled = chain(repeat(True, int(data.train.kept.sum())), repeat(False))
    units = documents(data.train) if tagger.settings.context else ([sentence] for sentence in data.train)
    for chunk in chunks(units, CHUNK_WORDS):
        with collector_paused():
            words = [list(map(encoder.tokens, document)) for document in chunk]
            labels = map(labels_of, chain.from_iterable(chunk), is_labelled)
            windows = encoder.windows(words, labels, lambda: draws.random() < LONE_SHARE)
            rows = encoder.rows(windows, encoder.window)
            values = [[_values(window, names, earlier) for window in row] for row in rows]
            batch = pa.record_batch({"windows": values, "length": list(map(row_length, rows))}, schema)
        earlier += sum(window.word_count for window in windows)
        yield batch


def _labeller(head: Head, data: Data) -> Callable[[Sentence], list[Any]]:
    if isinstance(head.decoder, SpanPairDecoder):
        return head.decoder.span_ids
    return Labeller(head.settings, data.train.spool.completes)


def _labels(tagger: AnyTagger, data: Data) -> Callable[[Sentence, bool], Sequence[Any]]:
    """Gives a sentence's label ids: one a word or, in a composed tagger, those of every task for each word."""
    tasks = {name: (_labeller(head, data.by_task()[name]), head.decoder.slots) for name, head in tagger.heads.items()}

    def labels(sentence: Sentence, is_labelled: bool) -> Sequence[Any]:
        columns: list[Sequence[int]] = []
        for name, (labeller, slots) in tasks.items():
            if is_labelled and name in (sentence.layers or tasks):
                ids = labeller(sentence.layer(name) if name else sentence)
                columns += zip(*ids, strict=True) if slots else [ids]
            else:
                columns += [[UNLABELLED] * len(sentence.words)] * (slots or 1)
        return columns[0] if tagger.settings.architecture is None else list(zip(*columns, strict=True))

    return labels


def _values(window: Window, names: Sequence[str], earlier: int) -> dict[str, Any]:
    return {name: getattr(window, name) for name in names} | {"first_word": window.first_word + earlier}
