"""Learning a corpus's splitting conventions from its words.

Each convention is a vote between the times a shape stands inside one word and the times it stands apart.
Only shapes, symbols and abbreviations of a few letters are kept, and no other text.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.splitting.characters import DIGIT, EMAIL, LETTER, SYMBOL, URL, pattern
from hf_tagger.corpus.splitting.passages import sentence_ends
from hf_tagger.corpus.splitting.segmenter import learn_segmenter
from hf_tagger.corpus.splitting.splitter import ABBREVIATIONS, Splitter

_ENOUGH_SENTENCES = 30_000
_MOST_WHOLE_WORDS = 200
_LETTERS, _DIGITS, _SYMBOL = pattern(f"{LETTER}+"), pattern(f"{DIGIT}+"), pattern(SYMBOL)
_INNER = pattern(f"[a9]{SYMBOL}[a9]|a9|9a")
_ADDRESS = pattern(f"{URL}|{EMAIL}")
_INITIALS = pattern(rf"(?:{LETTER}\.){{2,}}|\p{{Lu}}\.")
_CLITIC = pattern(r"n't|'\p{Ll}{1,2}")
_WHOLE = pattern(rf"{LETTER}{{2,5}}\.|{LETTER}{{1,6}}'|{SYMBOL}{{2,4}}|[:;=]-?[DPpOo3]|<3")


@dataclass
class _Vote:
    inside: Counter[str] = field(default_factory=Counter)
    apart: Counter[str] = field(default_factory=Counter)

    def winners(self, default: Iterable[str] = (), least: int = 1) -> tuple[str, ...]:
        """What stands inside words more often than apart, and the defaults that the corpus is silent on."""
        won = {key for key, count in self.inside.items() if count >= least and count > self.apart[key]}
        return tuple(sorted(won | {key for key in default if not self.apart[key]}))


def learn_splitter(sentences: Sequence[Sentence]) -> Splitter:
    """The splitter that cuts text most like these sentences."""
    sample = sentences[:: len(sentences) // _ENOUGH_SENTENCES + 1]
    joins, clitics, whole, repeats, switches = _Vote(), _Vote(), _Vote(), _Vote(), _Vote()
    words = Counter(word.replace("’", "'") for sentence in sample for word in sentence.words)
    shapes = {word: _DIGITS.sub("9", _LETTERS.sub("a", word)) for word in words}

    for word, count in words.items():
        if _ADDRESS.match(word):
            switches.inside["addresses"] += count
        elif _INITIALS.fullmatch(word):
            switches.inside["initials"] += count
        elif _CLITIC.fullmatch(word.lower()):
            clitics.inside[word.lower()] += count
        elif len(word) > 1 and len(set(word)) == 1 and _SYMBOL.match(word):
            repeats.inside[word[0]] += count
        elif _WHOLE.fullmatch(word):
            whole.inside[word] += count
        for shape in _shapes_inside(word, shapes[word]):
            joins.inside[shape] += count
        # A clitic is "inside" its own word, and here the opposite of that is being part of a longer one.
        for ending in _endings(word.lower()):
            clitics.apart[ending] += count

    for sentence in sample:
        plain = [word.replace("’", "'") for word in sentence.words]
        for index in range(1, len(plain)):
            left, word = plain[index - 1], plain[index]
            following = plain[index + 1] if index + 1 < len(plain) else ""
            if not (left.isalpha() and word.isalpha()):
                joins.apart.update(
                    _shapes_apart(sentence, index, [shapes.get(w, " ") for w in (left, word, following)])
                )
            if word == "'" and following:
                clitics.apart.update(_endings(f"{left}'{following}".lower()))
            if len(word) == 1 and not word.isalnum():
                whole.apart[left + word] += 1
                repeats.apart[word] += left == word
                switches.apart["initials"] += word == "." and len(left) == 1 and left.isalpha() and bool(following)
                switches.apart["addresses"] += word == ":" and left in ("http", "https")

    default = Splitter()
    for shape in set(joins.inside) - set(default.joins):
        # A few odd words must not outvote a symbol that nearly always stands alone.
        joins.apart[shape] += words[shape.strip("a9")] // (50 if len(shape) == 3 else 2)
    joined = joins.winners(default.joins)
    on = switches.winners(["addresses", "initials"])
    common = sorted(whole.winners(ABBREVIATIONS if "initials" in on else (), least=2), key=lambda w: -whole.inside[w])
    return Splitter(
        joins=joined,
        clitics=clitics.winners(default.clitics if "a'a" in joined else (), least=2),
        whole=tuple(sorted(common[:_MOST_WHOLE_WORDS])),
        repeats=repeats.winners(default.repeats),
        initials="initials" in on,
        addresses="addresses" in on,
        sentences=10 * sum(bool(sentence_ends(one.words, one.offsets)) for one in sample) < len(sample),
        segmenter=learn_segmenter(sentence.words for sentence in sample),
    )


def _endings(word: str) -> Iterator[str]:
    if "'" in word[1:] and word != "n't":
        yield from (word[-size:] for size in (2, 3) if size < len(word) and _CLITIC.fullmatch(word[-size:]))


def _shapes_inside(word: str, shape: str) -> Iterator[str]:
    if len(shape) < 2 or _ADDRESS.match(word) or _INITIALS.fullmatch(word) or _CLITIC.fullmatch(word.lower()):
        return
    yield from _INNER.findall(shape, overlapped=True)
    if _SYMBOL.match(shape) and shape[1] in "a9":
        yield shape[:2]
    if _SYMBOL.match(shape[-1]) and shape[-2] in "a9":
        yield shape[-2:]


def _shapes_apart(sentence: Sentence, index: int, shapes: list[str]) -> dict[str, float]:
    """The votes of the word at `index`, given its shape between those of its neighbours."""
    before, shape, after = shapes[0][-1:], shapes[1], shapes[2][:1]
    offsets = sentence.offsets
    touches_left = offsets is not None and offsets[index - 1][1] == offsets[index][0]
    touches_right = offsets is not None and index + 1 < len(offsets) and offsets[index][1] == offsets[index + 1][0]
    if len(shape) != 1 or not _SYMBOL.match(shape):
        return {before + shape[:1]: 1} if touches_left else {}
    # Without the text, a lone hyphen may as well have been a dash between spaces, so it counts for less.
    between = 0.4 if offsets is None else touches_left and touches_right
    if shape == "'" and offsets is None and after == "a" and len(sentence.words[index + 1]) > 1:
        between = 0  # A closing quote or a plural's possessive, not the apostrophe of "Mira ' s".
    return {before + shape: 1, shape + after: 1, before + shape + after: between}
