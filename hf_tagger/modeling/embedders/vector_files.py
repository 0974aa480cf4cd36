"""Reading the vectors of GloVe, word2vec and fastText."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.files import open_input, split_suffix
from hf_tagger.corpus.textfile import TextFile
from hf_tagger.errors import TaggerError, first_line, missing_extra, quote
from hf_tagger.log import log

_FASTTEXT = (793712314).to_bytes(4, "little")


def read_vectors(file: str, limit: int, words: Collection[str]) -> tuple[list[str], NDArray[np.float32]]:
    """The first `limit` words, which are the most frequent, and any later ones that are among `words`."""
    wanted = {*words, *map(str.lower, words)}
    found: dict[str, NDArray[np.float32]] = {}
    entries = _binary(file, words) if split_suffix(file)[0] == ".bin" else _text(file)
    for rank, (word, place, values) in enumerate(entries):
        if (rank < limit or word in wanted) and word not in found:
            try:
                found[word] = np.asarray_chkfinite(values.split() if isinstance(values, str) else values, np.float32)
            except ValueError:
                raise TaggerError(f"{file}{place}: the vector of {quote(word)} is not all numbers.") from None
    covered = sum(word in found or word.lower() in found for word in words)
    if not covered:
        raise TaggerError(f"{file} has a vector for none of the training data's words.")
    log.info(f"Read {len(found):,} vectors from {file}, for {covered / len(words):.0%} of the distinct training words")
    return list(found), np.stack(list(found.values()))


def _text(file: str) -> Iterator[tuple[str, str, Any]]:
    """A line is a word and its numbers. Some of GloVe's words hold spaces, so the numbers are counted from the end."""
    size = 0
    with open_input(_path(file), file) as stream:
        for number, line in enumerate(TextFile(stream, file, None).lines(), 1):
            if not (line := line.replace("\t", " ").rstrip(" \r")):
                continue
            spaces = line.count(" ")
            if not size and spaces == 1 and line.replace(" ", "").isdecimal():
                size = int(line.split()[1])
                continue
            size = size or spaces
            if not 0 < size <= spaces:
                raise TaggerError(f"{file}, line {number}: {quote(line)} is not a word and {size or 'its'} numbers.")
            *word, values = line.split(" ", spaces - size + 1)
            if len(values.split()) != size:
                raise TaggerError(f"{file}, line {number}: the numbers are not parted by single spaces.")
            yield " ".join(word), f", line {number}", values


def _binary(file: str, words: Collection[str]) -> Iterator[tuple[str, str, Any]]:
    with open_input(_path(file), file) as stream:
        is_fasttext = stream.read(4) == _FASTTEXT
    try:
        from gensim.models import KeyedVectors, fasttext
    except ImportError:
        raise missing_extra("Binary files of vectors need gensim", "vectors") from None
    try:
        path = str(_path(file).resolve(strict=True))
        vectors = (
            fasttext.load_facebook_vectors(path)
            if is_fasttext
            else KeyedVectors.load_word2vec_format(path, binary=True)
        )
    except (ValueError, EOFError, OSError, AssertionError, NotImplementedError) as error:
        raise TaggerError(f"{file} is no binary file of word2vec or fastText: {first_line(error)}") from None
    # fastText makes a vector for any word, from its character n-grams.
    return ((word, "", vectors[word]) for word in (*vectors.index_to_key, *words) if word in vectors)


def _path(file: str) -> Path:
    return Path(file).expanduser()
