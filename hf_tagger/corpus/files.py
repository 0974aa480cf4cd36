"""Opening files for reading, and replacing them atomically."""

import importlib
import io
import os
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from hf_tagger.errors import TaggerError, first_line

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def is_url(name: str) -> bool:
    return re.match("https?://", name, re.IGNORECASE) is not None


def split_suffix(name: str) -> tuple[str, str]:
    """The suffix that tells the format, and the one that tells the compression: (".conllu", ".gz")."""
    path = PurePosixPath(name.lower())
    if path.suffix in _COMPRESSORS:
        return PurePosixPath(path.stem).suffix, path.suffix
    return path.suffix, ""


@contextmanager
def open_input(file: Path | str, name: str) -> Iterator[IO[bytes]]:
    """The bytes of a path, a URL or standard input ("-"), uncompressed."""
    with ExitStack() as stack:
        stream: IO[bytes]
        if file == "-":
            stream = sys.stdin.buffer
        else:
            try:
                stream = stack.enter_context(file.open("rb") if isinstance(file, Path) else _download(file))
            except OSError as error:
                raise TaggerError(f"{name} cannot be opened: {error.strerror or first_line(error)}.") from None
        if compression := split_suffix(name)[1]:
            stream = stack.enter_context(importlib.import_module(_COMPRESSORS[compression]).open(stream))
        yield stream


def _download(url: str) -> IO[bytes]:
    import http.client
    import tempfile
    import urllib.request

    copy = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            shutil.copyfileobj(response, copy)
            if response.length:
                raise OSError("the download was cut short")
    except (http.client.HTTPException, ValueError) as error:
        raise OSError(f"the address or the reply is malformed ({type(error).__name__})") from None
    copy.seek(0)
    return copy


@contextmanager
def open_output(file: Path | str) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace the file only once all are written. "-" is standard output."""
    if file == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(file).expanduser()
    if path.is_dir():
        raise TaggerError(f"{file} is a folder. Name a file to write.")
    # A device or a pipe cannot be replaced, and a link should go on pointing at the file.
    in_place = path.exists() and not path.is_file()
    target = path if in_place else path.resolve()
    draft = target if in_place else target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(draft.open("wb"))
            if target.is_file():
                shutil.copymode(target, draft)
            if compression := split_suffix(path.name)[1]:
                stream = stack.enter_context(importlib.import_module(_COMPRESSORS[compression]).open(stream, "wb"))
            yield stream
        if not in_place:
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise TaggerError(f"{file} cannot be written: {error.strerror or first_line(error)}.") from None
    finally:
        if not in_place and draft.exists():
            draft.unlink()


@contextmanager
def open_text_output(file: Path | str) -> Iterator[IO[str]]:
    with open_output(file) as stream:
        # JSON can hold half of a surrogate pair, and the escape written here is how.
        text = io.TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace", newline="")
        try:
            yield text
        finally:
            text.detach()


def flush_to_disk(folder: Path) -> None:
    """After a power cut, a file that was renamed before it was flushed may be empty."""
    for file in folder.iterdir():
        with file.open("ab") as stream:
            os.fsync(stream.fileno())


def checksum_of(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        for block in iter(partial(stream.read, 1 << 22), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum
