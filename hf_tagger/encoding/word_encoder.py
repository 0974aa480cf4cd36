"""Model input for a composed tagger, whose layers work on words: one window a row, with each word's features."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.encoder import IGNORED, Batch, Encoder, pieces_between
from hf_tagger.encoding.features import Feature
from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.encoding.pieces import Vocabulary
from hf_tagger.encoding.windows import Window

FEATURES_FILE = "features.json"
LONGEST_SPELLING = 20
"""A longer word is spelled by its two ends."""
_ONE_PIECE_A_WORD = Vocabulary(lambda texts: [[1] for _ in texts], str, lambda _: None, (), (), 0, 0, frozenset())
_CACHE_SIZE = 200_000
_WINDOW_FIELDS = [entry.name for entry in fields(Window)]
_BY_PIECE, _BY_WORD = ("rows", "pieces"), ("rows", "words")


@dataclass(frozen=True)
class Lexicon:
    features: Sequence[Feature]
    alphabet: str
    """Sorted. Empty if nothing reads characters."""
    checksum: int = 0
    """Of the features' values in the training data, as a user's own code may change them. It is not saved."""

    @property
    def is_of_words(self) -> bool:
        """Whether each word alone decides its features."""
        return all(one.is_of_word for one in self.features)

    def to_json(self) -> str:
        return json.dumps({"alphabet": self.alphabet, "features": [one.to_json() for one in self.features]})

    @classmethod
    def load(cls, file: Path) -> "Lexicon":
        saved = json.loads(file.read_bytes())
        return cls([Feature(**one) for one in saved["features"]], saved["alphabet"])


@dataclass(frozen=True, slots=True)
class WordWindow(Window):
    """`labels` has those of every task at each owned word. The fields below count the words of context too."""

    lead: int = 0
    """How many words come before the owned ones."""
    seen_starts: Sequence[int] = ()
    seen_ends: Sequence[int] = ()
    spellings: Sequence[str] = ()
    features: Sequence[Sequence[int]] = ()


class WordEncoder(Encoder):
    window_type = WordWindow

    def __init__(self, lexicon: Lexicon, vocabulary: Vocabulary | None, window: int, slots: int, pads: bool) -> None:
        """Without a transformer there is no vocabulary, and a word counts as one piece."""
        super().__init__(vocabulary or _ONE_PIECE_A_WORD, window, "first", packs=False)
        self.lexicon, self.pads, self._slots, self._has_pieces = lexicon, pads, slots, vocabulary is not None
        self._alphabet = np.array([0, *map(ord, lexicon.alphabet)], dtype=np.uint32)
        self._known: dict[str, Any] | None = {} if lexicon.is_of_words else None
        self.inputs = {"is_seen": _BY_WORD}
        if lexicon.features:
            self.inputs["features"] = _BY_WORD
        if lexicon.alphabet:
            self.inputs |= {"spelled": _BY_WORD, "spellings": ("spellings", "characters")}
        if self._has_pieces:
            self.inputs |= dict.fromkeys(("input_ids", "segments", "piece_words"), _BY_PIECE)
            self.inputs |= dict.fromkeys(("starts", "ends"), _BY_WORD)

    @property
    def key(self) -> str:
        return f"{self.lexicon.checksum} {self.lexicon.to_json()}"

    def tokens(self, sentence: Sentence) -> Sequence[Any]:
        """Each word, followed by the ids of its features."""
        if self._known is None:
            return self._tokens(sentence) if sentence.words else []
        if new := [word for word in sentence.words if word not in self._known]:
            if len(self._known) > _CACHE_SIZE:
                self._known, new = {}, list(sentence.words)
            self._known.update(zip(new, self._tokens(Sentence(new)), strict=True))
        return list(map(self._known.__getitem__, sentence.words))

    def _tokens(self, sentence: Sentence) -> list[Any]:
        return list(zip(sentence.words, *(one.ids(sentence) for one in self.lexicon.features), strict=True))

    def windows(
        self,
        documents: Sequence[Sequence[Sequence[Any]]],
        labels: Iterable[Sequence[Any]] | None = None,
        keeps_apart: Callable[[], bool] = lambda: False,
    ) -> list[Window]:
        words = [[[token[0] for token in sentence] for sentence in document] for document in documents]
        tokens = list(chain.from_iterable(chain.from_iterable(documents)))
        return [self._with_words(window, tokens) for window in super().windows(words, labels, keeps_apart)]

    def _with_words(self, window: Window, tokens: Sequence[Any]) -> WordWindow:
        first, starts, ends = window.first_word, list(window.starts), list(window.ends)

        def size(word: int) -> int:
            return len(self.pieces([tokens[word][:1]])[0][0])

        while starts[0] > len(self.vocabulary.prefix):
            first -= 1
            starts, ends = [starts[0] - size(first), *starts], [starts[0], *ends]
        while ends[-1] < len(window.pieces) - len(self.vocabulary.suffix):
            starts, ends = [*starts, ends[-1]], [*ends, ends[-1] + size(first + len(ends))]
        words, *features = zip(*tokens[first : first + len(starts)], strict=True)
        spellings = list(map(_spelling, words)) if self.lexicon.alphabet else ()
        own = {name: getattr(window, name) for name in _WINDOW_FIELDS}
        lead = window.first_word - first
        return WordWindow(**own, lead=lead, seen_starts=starts, seen_ends=ends, spellings=spellings, features=features)

    def collate(self, rows: Sequence[Row], shape: tuple[int, int] | None = None) -> Batch:
        """The arrays of R rows of up to L pieces and V words, for F features and N labels a word.

        is_seen                          (R, V)     the place holds a word, owned or not
        is_word, is_first, opens, closes (R, V)     as in `Encoder.collate`, for the owned words
        features                         (R, V, F)
        spellings, spelled               (U, C), (R, V)  each distinct word's characters, and each word's row there
        input_ids, segments, piece_words (R, L)     the last gives each piece's word
        starts, ends                     (R, V)     each word's pieces
        labels                           (R, V, N)
        """
        windows: list[Any] = [row[0] for row in rows]
        sizes = np.array([len(one.seen_starts) for one in windows], dtype=np.int64)
        height, slots = shape or (len(rows) or 1, sizes.max(initial=1))
        batch: Batch = {"is_seen": _first_places(sizes, height, slots)}
        seen = batch["is_seen"]
        is_word, is_first, opens, closes = np.zeros((4, height, slots), dtype=bool)
        features = np.zeros((height, slots, len(self.lexicon.features)), dtype=np.int64)
        labels = np.full((height, slots, self._slots), IGNORED, dtype=np.int64)
        for index, window in enumerate(windows):
            first, after = window.lead, window.lead + window.word_count
            is_word[index, first:after] = True
            window.mark_edges(first, is_first[index], opens[index], closes[index])
            if window.features:
                features[index, : sizes[index]].T[:] = window.features
            if window.labels is not None:
                labels[index, first:after] = window.labels
        batch |= {"is_word": is_word, "is_first": is_first, "opens": opens, "closes": closes, "features": features}
        if self.lexicon.alphabet:
            batch |= self._spelled([word for one in windows for word in one.spellings], seen, shape is not None)
        if self._has_pieces:
            batch |= self._pieces(windows, seen, shape[1] if shape else max(map(row_length, rows), default=1))
        return batch if windows and windows[0].labels is None else {**batch, "labels": labels}

    def _spelled(self, words: list[str], seen: NDArray[np.bool_], is_fixed: bool) -> Batch:
        """A character's id is 0 for padding, 1 if it is unknown, and then by the alphabet."""
        rows = {word: row for row, word in enumerate(dict.fromkeys(["", *words]))}
        distinct = [*rows, *[""] * (seen.size + 1 - len(rows))] if is_fixed else list(rows)
        width = LONGEST_SPELLING if is_fixed else max(2, *map(len, rows))
        points = np.array(distinct, dtype=f"U{width}").view(np.uint32).reshape(-1, width)
        places = self._alphabet.searchsorted(points, "right") - 1
        ids = np.where(points == 0, 0, np.where(self._alphabet[places] == points, places + 1, 1))
        return {"spellings": ids.astype(np.int64), "spelled": _spread(list(map(rows.__getitem__, words)), seen)}

    def _pieces(self, windows: Sequence[WordWindow], seen: NDArray[np.bool_], width: int) -> Batch:
        filled = _first_places(np.array([len(one.pieces) for one in windows], dtype=np.int64), len(seen), width)
        ids = _spread([piece for one in windows for piece in one.pieces], filled, self.vocabulary.pad)
        starts = _spread([start for one in windows for start in one.seen_starts], seen)
        ends = _spread([end for one in windows for end in one.seen_ends], seen, 1)
        (pieces, words), (rows, places) = pieces_between(starts[seen], ends[seen]), seen.nonzero()
        piece_words = np.full_like(ids, -1)
        piece_words[rows[words], pieces] = places[words]
        segments = filled.astype(np.int64)
        return {"input_ids": ids, "segments": segments, "piece_words": piece_words, "starts": starts, "ends": ends}


def _spelling(word: str) -> str:
    if len(word) > LONGEST_SPELLING:
        word = word[: LONGEST_SPELLING // 2] + word[-LONGEST_SPELLING // 2 :]
    return word if word.isprintable() else word.encode(errors="replace").decode().replace("\0", "?")


def _first_places(sizes: NDArray[np.int64], height: int, width: int) -> NDArray[np.bool_]:
    return np.arange(width) < np.pad(sizes, (0, height - len(sizes)))[:, None]


def _spread(values: list[int], places: NDArray[np.bool_], padding: int = 0) -> NDArray[np.int64]:
    array = np.full(places.shape, padding, dtype=np.int64)
    array[places] = values
    return array
