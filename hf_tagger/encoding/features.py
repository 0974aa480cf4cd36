"""Features give each word of a sentence a value, such as its suffix. An embedder learns a vector for each value."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from hf_tagger.components import find
from hf_tagger.corpus.inputs import column_of, predicate_of
from hf_tagger.corpus.schemes import SCHEMES
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.corpus.splitting.characters import pattern
from hf_tagger.errors import TaggerError, quote

Extractor = Callable[[Sentence], Sequence[str]]
UNKNOWN = 0
_DIGIT, _REPEATS = pattern(r"\d"), pattern(r"(?s)(.)\1{2,}")
_FEW_VALUES, _ENOUGH_WORDS = 200, 8


class _OfWord:
    """A feature of the word alone."""

    def __init__(self, value: Callable[[str], str]) -> None:
        self._value = lru_cache(1 << 16)(value)

    def __call__(self, sentence: Sentence) -> list[str]:
        return list(map(self._value, sentence.words))


def folded(word: str) -> str:
    return _DIGIT.sub("0", word.lower())


def shape(word: str) -> str:
    """McLean-42 is XxXxx-dd."""
    kinds = ("X" if one.isupper() else "x" if one.isalpha() else "d" if one.isdigit() else one for one in word[:30])
    return _REPEATS.sub(r"\1\1", "".join(kinds))


def gazetteer(phrases: Mapping[str, str], ignore_case: bool) -> Extractor:
    """The BIOES tags of the longest matches. Tabs part a phrase's kinds, and its tag has them all.

    Spaces do not count, so it does not matter how a phrase is split.
    """
    from ahocorasick_rs import AhoCorasick

    def bare(text: str) -> str:
        return "".join((text.casefold() if ignore_case else text).encode(errors="replace").decode().split())

    kinds: dict[str, set[str]] = {}
    for phrase, own in phrases.items():
        kinds.setdefault(bare(phrase), set()).update(own.split("\t"))
    matcher, names = AhoCorasick(kinds), ["|".join(sorted(own)) for own in kinds.values()]

    def tags(sentence: Sentence) -> list[str]:
        words = list(map(bare, sentence.words))
        edges = {edge: word for word, edge in enumerate(accumulate(map(len, words), initial=0))}
        found = matcher.find_matches_as_indexes("".join(words), overlapping=True)
        spans = [Span(edges[a], edges[b], names[phrase]) for phrase, a, b in found if a in edges and b in edges]
        return SCHEMES["BIOES"].encode(without_overlaps(sorted(spans)), len(words))

    return tags


def region(width: int) -> Extractor:
    """Whether a word is the predicate, or on which side of it, and whether within `width` words."""

    def marks(sentence: Sentence) -> list[str]:
        steps = range(-(place := predicate_of(sentence)), len(sentence.words) - place)
        return [f"{(step > 0) - (step < 0)}{' near' * (abs(step) <= width)}" for step in steps]

    return marks


def beside_predicate(offset: int) -> Extractor:
    """The word so far from the predicate, for every word of the sentence."""

    def repeated(sentence: Sentence) -> list[str]:
        words, place = sentence.words, predicate_of(sentence) + offset
        return [folded(words[place]) if 0 <= place < len(words) else ""] * len(words)

    return repeated


FEATURES: dict[str, Callable[..., Extractor]] = {
    "word": lambda: _OfWord(str),
    "folded": lambda: _OfWord(folded),
    "shape": lambda: _OfWord(shape),
    "prefix": lambda length: _OfWord(lambda word: folded(word[:length])),
    "suffix": lambda length: _OfWord(lambda word: folded(word[-length:])),
    "column": lambda name, number: lambda sentence: column_of(sentence, name, number),
    "gazetteer": gazetteer,
    "region": region,
    "beside-predicate": beside_predicate,
}


class _Ids(dict[str, int]):
    def __missing__(self, value: str) -> int:
        return self.get(value.lower(), UNKNOWN)


class Feature:
    """A kind of feature with its options, and the values that have an id. Any other is tried in lower case."""

    def __init__(self, kind: str, options: Mapping[str, Any], values: Sequence[str] = ()) -> None:
        self.kind, self.options = kind, options
        self.extract = find("feature", kind, FEATURES)(**options)
        self.is_of_word = isinstance(self.extract, _OfWord)
        self.know(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.options, self.values)

    def know(self, values: Sequence[str]) -> None:
        self.values = list(values)
        self._ids = _Ids({value: index for index, value in enumerate(values, UNKNOWN + 1)})

    def ids(self, sentence: Sentence) -> list[int]:
        values = self.extract(sentence)
        ids = list(map(self._ids.__getitem__, values))
        is_closed = self.kind == "column" and len(self.values) < _FEW_VALUES
        # One value throughout is the sentence's own, such as a new speaker.
        if is_closed and len(ids) >= _ENOUGH_WORDS and not any(ids) and len(set(values)) > 1:
            raise TaggerError(
                f"{sentence.place()}: the model needs {quote(self.options['name'])} values such as "
                f"{quote(self.values[:5])}, and knows none of {quote(values)}. Is it the right column?"
            )
        return ids

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "options": self.options, "values": self.values}
