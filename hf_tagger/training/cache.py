"""Files that take long to prepare, kept in the `datasets` cache for later runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import datasets
from datasets.fingerprint import Hasher

from hf_tagger import encoding
from hf_tagger.corpus import inputs as inputs_module
from hf_tagger.corpus import schemes
from hf_tagger.errors import TaggerError, first_line


def cache_file(maker: str, suffix: str, *inputs: object) -> Path:
    """Its name also follows from the source that decides its content, so that another version's is never reused."""
    files = [
        *sorted(Path(encoding.__file__).parent.glob("*.py")),
        *(Path(str(part.__file__)) for part in (schemes, inputs_module)),
        Path(maker),
    ]
    key = Hasher.hash(([file.read_bytes() for file in files], *inputs))
    return Path(datasets.config.HF_DATASETS_CACHE, "hf_tagger", key + suffix)


@contextmanager
def filling(file: Path) -> Iterator[IO[bytes]]:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Processes that start together each write a whole file, and the files are the same.
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)  # It may spell the training text.
            with draft.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
    except OSError as error:
        raise TaggerError(
            f"The prepared data cannot be saved in {file.parent}: {error.strerror or first_line(error)}. "
            "Make room there, or set HF_DATASETS_CACHE to another folder."
        ) from None
