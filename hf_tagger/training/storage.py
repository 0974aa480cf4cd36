"""The training set as packed rows, in a memory-mapped `datasets` file that later runs reuse."""

import dataclasses
import os
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import datasets
import pyarrow as pa
from datasets.fingerprint import Hasher

from hf_tagger import encoding
from hf_tagger.corpus import schemes
from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.chunks import chunks, documents
from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.encoding.windows import Window
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training.building import tag_ids
from hf_tagger.training.data import Data
from hf_tagger.training.spool import CHUNK_WORDS

LONE_SHARE = 0.25
"""The part of each document that is trained on as lone sentences, so that the model does not come to need context."""
_END = b"\xff" * 4 + b"\0" * 4
"""Ends an Arrow stream. Arrow itself reads one that was cut between batches without complaint."""
_FIELDS = [entry.name for entry in dataclasses.fields(Window)]
_SHORTS = pa.list_(pa.int16())
_TYPES = (pa.list_(pa.int32()), _SHORTS, _SHORTS, pa.int32(), pa.bool_(), pa.bool_(), _SHORTS, _SHORTS)
_SCHEMA = pa.schema({"windows": pa.list_(pa.struct(zip(_FIELDS, _TYPES, strict=True))), "length": pa.int32()})


class StoredRows:
    def __init__(self, tagger: Tagger, data: Data) -> None:
        settings = tagger.settings
        layout = settings.tags, settings.scheme.name, settings.window, settings.context, tagger.encoder.packs
        key = Hasher.hash((_code(), data.digests["train"], data.train.kept.tobytes(), tagger.tokenizer, layout))
        self.file = Path(datasets.config.HF_DATASETS_CACHE, "hf_tagger", f"{key}.arrow")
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
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            # Processes that start together each write a whole file, and the files are the same.
            with tempfile.TemporaryDirectory(dir=self.file.parent) as folder:
                draft = Path(folder, "rows")
                draft.touch(0o600)  # The pieces spell the training text.
                with draft.open("wb") as stream:
                    with pa.ipc.new_stream(stream, _SCHEMA) as writer:
                        for batch in _batches(tagger, data):
                            writer.write_batch(batch)
                    stream.flush()
                    os.fsync(stream.fileno())
                draft.replace(self.file)
            return datasets.Dataset.from_file(str(self.file))
        except OSError as error:
            raise TaggerError(
                f"The prepared data cannot be saved in {self.file.parent}: {error.strerror or first_line(error)}. "
                "Make room there, or set HF_DATASETS_CACHE to another folder."
            ) from None


def _code() -> list[bytes]:
    """The source that decides the rows, so that those of another version are never reused."""
    files = [*sorted(Path(encoding.__file__).parent.glob("*.py")), Path(schemes.__file__), Path(__file__)]
    return [file.read_bytes() for file in files]


def _batches(tagger: Tagger, data: Data) -> Iterator[pa.RecordBatch]:
    encoder, draws = tagger.encoder, random.Random(0)
    units = documents(data.train) if tagger.settings.context else ([sentence] for sentence in data.train)
    for chunk in chunks(units, CHUNK_WORDS):
        with collector_paused():
            words = [[sentence.words for sentence in document] for document in chunk]
            labels = tag_ids(tagger.settings, (sentence for document in chunk for sentence in document))
            rows = encoder.rows(encoder.windows(words, labels, lambda: draws.random() < LONE_SHARE), encoder.window)
            values = [[{name: getattr(window, name) for name in _FIELDS} for window in row] for row in rows]
            batch = pa.record_batch({"windows": values, "length": list(map(row_length, rows))}, _SCHEMA)
        yield batch
