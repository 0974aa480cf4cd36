"""Training data kept on disk, so that it can be gone through several times without being held in memory."""

import hashlib
import json
import os
import pickle
import tempfile
import weakref
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from hf_tagger.corpus.bulk import collector_paused
from hf_tagger.corpus.chunks import Document, chunks, documents
from hf_tagger.corpus.inputs import PREDICATE
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.errors import TaggerError

CHUNK_WORDS = 200_000


class Spool:
    """Reads the sentences that have words into a file with no name, which goes when this object does."""

    @collector_paused()
    def __init__(self, sentences: Iterable[Sentence], whole: bool = False) -> None:
        """With `whole`, their other columns and fields are kept too."""
        self.sizes, self.checksums, self.document_starts = array("q"), array("q"), array("q")
        """Each sentence's count of words and a checksum of them, and each document's first sentence."""
        self.labels: set[str] = set()
        self.completes: set[tuple[str, ...] | None] = set()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._chunk_starts: list[int] = []
        digest = hashlib.sha256()
        for chunk in chunks(documents(sentence for sentence in sentences if sentence.words), CHUNK_WORDS):
            digest.update(content_of(chunk, whole))
            for document in chunk:
                self.document_starts.append(len(self.sizes))
                for sentence in document:
                    self.sizes.append(len(sentence.words))
                    self.checksums.append(zlib.crc32("\0".join(sentence.words).encode(errors="replace")))
                    self.labels.update(span.label for span in sentence.spans)
            self.completes.update(sentence.complete for document in chunk for sentence in document)
            self._write([sentence if whole else _slim(sentence) for document in chunk for sentence in document])
        self.digest, self.has_unknown = digest.hexdigest(), UNKNOWN in self.labels
        self.labels.discard(UNKNOWN)

    def __iter__(self) -> Iterator[Sentence]:
        for start in self._chunk_starts:
            self._file.seek(start)
            with collector_paused():
                chunk = pickle.load(self._file)
            yield from chunk

    def _write(self, chunk: Sequence[Sentence]) -> None:
        try:
            self._chunk_starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(chunk, self._file)
            self._file.flush()
        except OSError as error:
            raise TaggerError(
                f"The data cannot be written to {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR elsewhere."
            ) from None


def content_of(chunk: Iterable[Document], whole: bool = False) -> bytes:
    """The words, labels and document bounds, which are the same whatever file or format they came from."""
    content = attrgetter("words", "spans", "complete", *("layers", "fields", "columns", "conllu") * whole)
    return json.dumps([list(map(content, document)) for document in chunk], default=str).encode()


def _slim(sentence: Sentence) -> Sentence:
    fields = {PREDICATE: sentence.fields[PREDICATE]} if PREDICATE in sentence.fields else {}  # It shows role data.
    return sentence._replace(tags=None, fields=fields, columns=(), column_names=(), conllu="")
