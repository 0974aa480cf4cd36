"""The training set as packed rows, in a memory-mapped `datasets` file that later runs reuse."""

import dataclasses
import os
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import datasets
import pyarrow as pa

from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.chunks import chunks, documents
from hf_tagger.encoding.encoder import UNLABELLED
from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.encoding.windows import Window
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training.building import tag_ids
from hf_tagger.training.cache import cache_file, filling
from hf_tagger.training.data import Data
from hf_tagger.training.spool import CHUNK_WORDS

LONE_SHARE = 0.25
"""The part of each document that is trained on as lone sentences, so that the model does not come to need context."""
_END = b"\xff" * 4 + b"\0" * 4
"""Ends an Arrow stream. Arrow itself reads one that was cut between batches without complaint."""
_FIELDS = [entry.name for entry in dataclasses.fields(Window)]
_SHORTS = pa.list_(pa.int16())
_TYPES = (pa.list_(pa.int32()), _SHORTS, _SHORTS, pa.int64(), pa.bool_(), pa.bool_(), _SHORTS, _SHORTS)
_SCHEMA = pa.schema({"windows": pa.list_(pa.struct(zip(_FIELDS, _TYPES, strict=True))), "length": pa.int32()})


class StoredRows:
    def __init__(self, tagger: Tagger, data: Data) -> None:
        settings = tagger.settings
        layout = settings.tags, settings.scheme.name, settings.window, settings.context, tagger.encoder.packs
        self.file = cache_file(__file__, ".arrow", data.train.key, tagger.tokenizer, layout)
        self._dataset = self._open() or self._build(tagger, data)
        self.lengths = self._dataset.data.column("length").to_numpy()

    def take(self, numbers: Sequence[int]) -> list[Row]:
        return [[Window(**window) for window in row] for row in self._dataset[list(numbers)]["windows"]]

    def _open(self) -> datasets.Dataset | None:
        """None if the file is missing or cut short."""
        with suppress(OSError, pa.ArrowException), self.file.open("rb") as stream:
            stream.seek(-len(_END), os.SEEK_END)
            if stream.read() == _END:
                return datasets.Dataset.from_file(str(self.file))
        return None

    def _build(self, tagger: Tagger, data: Data) -> datasets.Dataset:
        with filling(self.file) as stream, pa.ipc.new_stream(stream, _SCHEMA) as writer:
            for batch in _batches(tagger, data):
                writer.write_batch(batch)
        return datasets.Dataset.from_file(str(self.file))


def _batches(tagger: Tagger, data: Data) -> Iterator[pa.RecordBatch]:
    """A window's `first_word` counts through the whole training set."""
    encoder, draws, earlier = tagger.encoder, random.Random(0), 0
    is_labelled = chain(repeat(True, int(data.train.kept.sum())), repeat(False))
    units = documents(data.train) if tagger.settings.context else ([sentence] for sentence in data.train)
    for chunk in chunks(units, CHUNK_WORDS):
        with collector_paused():
            words = [[sentence.words for sentence in document] for document in chunk]
            given = tag_ids(tagger.settings, chain.from_iterable(chunk))
            labels = (tags if next(is_labelled) else [UNLABELLED] * len(tags) for tags in given)
            windows = encoder.windows(words, labels, lambda: draws.random() < LONE_SHARE)
            rows = encoder.rows(windows, encoder.window)
            values = [[_values(window, earlier) for window in row] for row in rows]
            batch = pa.record_batch({"windows": values, "length": list(map(row_length, rows))}, _SCHEMA)
        earlier += sum(window.word_count for window in windows)
        yield batch


def _values(window: Window, earlier: int) -> dict[str, Any]:
    return {name: getattr(window, name) for name in _FIELDS} | {"first_word": window.first_word + earlier}
