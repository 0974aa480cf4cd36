"""The one path from words to model input, which training and tagging share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.context import join, neighbours
from hf_tagger.encoding.packing import Row, pack_rows, row_length, single_rows
from hf_tagger.encoding.pieces import PieceEncoder, Vocabulary
from hf_tagger.encoding.windows import Window, cut_windows

Pooling = Literal["first", "last", "mean"]
Batch = dict[str, NDArray[Any]]
IGNORED = -100
UNLABELLED = -1
"""The label of a word that only a teacher labels. Unlike padding, it counts as a word."""


class Encoder:
    window_type = Window

    def __init__(self, vocabulary: Vocabulary, window: int, pooling: Pooling, packs: bool) -> None:
        self.vocabulary, self.window, self.pooling, self.packs = vocabulary, window, pooling, packs
        self.pieces = PieceEncoder(vocabulary, window - len(vocabulary.prefix) - len(vocabulary.suffix))
        self.pads = packs
        """Whether padding is known to leave the scores as they are. With convolutions over pieces it does not."""
        self.inputs = dict.fromkeys(("input_ids", "positions", "segments", "owners", "shares"), ("rows", "pieces"))
        """The arrays of `collate` that a network takes, with names for their first two axes."""
        self.inputs["is_word"] = ("rows", "words")

    @property
    def key(self) -> str:
        """Changes with whatever decides a window's content, besides the tokenizer."""
        return ""

    def tokens(self, sentence: Sentence) -> Sequence[Any]:
        """What `windows` takes for each word."""
        return sentence.words

    def windows(
        self,
        documents: Sequence[Sequence[Sequence[Any]]],
        labels: Iterable[Sequence[Any]] | None = None,
        keeps_apart: Callable[[], bool] = lambda: False,
    ) -> list[Window]:
        """Every word is owned by exactly one of the windows. A document is the sentences that may see each other.

        `labels` has a list for each sentence. `keeps_apart` is asked about each run of sentences that would be joined.
        """
        prefix, suffix = self.vocabulary.prefix, self.vocabulary.suffix
        sentences = iter(self.pieces([sentence for document in documents for sentence in document]))
        given = repeat(None) if labels is None else iter(labels)
        windows: list[Window] = []
        offset = 0
        for document in documents:
            own: list[Window] = []
            for words in islice(sentences, len(document)):
                own += cut_windows(words, prefix, suffix, self.window, offset, next(given))
                offset += len(words)
            for run in neighbours(own, self.window, len(prefix)):
                windows += run if len(run) == 1 or keeps_apart() else [join(run, len(prefix))]
        return windows

    def rows(self, windows: Sequence[Window], width: int) -> list[Row]:
        return pack_rows(windows, width) if self.packs else single_rows(windows)

    def collate(self, rows: Sequence[Row], shape: tuple[int, int] | None = None) -> Batch:
        """The arrays of a batch of R rows of L pieces, with up to K words a row. A given shape is (R, L), and K is L.

        input_ids, positions, segments   (R, L)  segments number a row's windows from 1; padding is 0
        owners, shares                   (R, L)  the word that each piece's scores go to, and their share in it
        continues                        (R, L)  for each piece after a word's first, the word's number from 1; else 0
        is_word                          (R, K)
        is_first                         (R, K)  the word has no transition from the one before
        opens, closes                    (R, K)  the word starts or ends a whole sequence, not just a window of one
        labels                           (R, K)  -100 on padding; absent, as `continues` is, if the windows have none
        """
        height, width = shape or (len(rows) or 1, max(map(row_length, rows), default=self.window))
        slots = shape[1] if shape else max((sum(window.word_count for window in row) for row in rows), default=1)
        ids = np.full((height, width), self.vocabulary.pad, dtype=np.int64)
        positions, segments, owners, continues = np.zeros((4, height, width), dtype=np.int64)
        shares = np.zeros((height, width), dtype=np.float32)
        is_word, is_first, opens, closes = np.zeros((4, height, slots), dtype=bool)
        labels = np.full((height, slots), IGNORED, dtype=np.int64)
        counting = np.arange(width)
        for index, row in enumerate(rows):
            start = word = 0
            starts: list[int] = []
            ends: list[int] = []
            for segment, window in enumerate(row, 1):
                end, after = start + len(window.pieces), word + window.word_count
                ids[index, start:end] = window.pieces
                positions[index, start:end] = counting[: end - start]
                segments[index, start:end] = segment
                starts += [start + place for place in window.starts]
                ends += [start + place for place in window.ends]
                window.mark_edges(word, is_first[index], opens[index], closes[index])
                if window.labels is not None:
                    labels[index, word:after] = window.labels
                start, word = end, after
            is_word[index, :word] = True
            bounds = np.array(starts), np.array(ends)
            pieces, words, sizes = self._pooled(*bounds)
            if row[0].labels is not None:
                later, their_words = pieces_between(bounds[0] + 1, bounds[1])
                continues[index, later] = their_words + 1
            owners[index, pieces], shares[index, pieces] = words, 1 / sizes
        batch: Batch = {"input_ids": ids, "positions": positions, "segments": segments, "owners": owners}
        batch |= {"shares": shares, "is_word": is_word, "is_first": is_first, "opens": opens, "closes": closes}
        return batch if rows and rows[0][0].labels is None else {**batch, "labels": labels, "continues": continues}

    def _pooled(self, starts: NDArray[Any], ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], Any]:
        """The pieces that stand for words, the word of each, and how many pieces stand for that word."""
        if self.pooling != "mean":
            return starts if self.pooling == "first" else ends - 1, np.arange(len(starts)), 1
        pieces, words = pieces_between(starts, ends)
        return pieces, words, (ends - starts)[words]


def pieces_between(starts: NDArray[Any], ends: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each piece in these ranges, and the number of its range."""
    sizes = ends - starts
    words = np.arange(len(starts)).repeat(sizes)
    return np.arange(len(words)) + (ends - sizes.cumsum())[words], words
