"""The word splitter: a few conventions, compiled into one pattern."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import regex

from hf_tagger.corpus.offsets import cut_words
from hf_tagger.corpus.sentence import Offsets, Sentence
from hf_tagger.corpus.splitting.characters import DIGIT, EMAIL, LETTER, UNSPACED, URL, pattern
from hf_tagger.corpus.splitting.passages import line_breaks, sentence_ends

ABBREVIATIONS = ("Co.", "Corp.", "Dr.", "Inc.", "Jr.", "Ltd.", "Mr.", "Mrs.", "Ms.", "Prof.", "St.", "etc.", "vs.")
_CLASSES = {"a": LETTER, "9": DIGIT, "'": "['’]"}
_WORD_CHARACTER = f"[{LETTER}{DIGIT}]"


def _shape(character: str) -> str:
    return _CLASSES.get(character) or regex.escape(character)


def _any_of(patterns: list[str]) -> str:
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def _literal(word: str) -> str:
    return regex.escape(word).replace("'", _CLASSES["'"])


@dataclass(frozen=True)
class Splitter:
    """Cuts text into words. The defaults serve text that comes with no corpus to learn from.

    In a shape, "a" stands for a letter, "9" for a digit, and any other character for itself.
    """

    joins: tuple[str, ...] = ("#a", "9,9", "9.9", "9:9", "9a", "@a", "a&a", "a'a", "a9", "a_9", "a_a")
    """Shapes that stay inside a word: "a-a" for a hyphen, "@a" for a leading sign, "9%" for a trailing one."""
    clitics: tuple[str, ...] = ("'d", "'ll", "'m", "'re", "'s", "'ve", "n't")
    """Endings that are words of their own."""
    whole: tuple[str, ...] = ABBREVIATIONS
    """Abbreviations, elisions such as "l'", and groups of symbols such as ":)"."""
    repeats: tuple[str, ...] = ("-", ".")
    """Symbols whose runs are one word, as in "..."."""
    initials: bool = True
    """Whether "U.S." and the "J." of a name keep their dots."""
    addresses: bool = True
    """Whether a URL or an e-mail address is one word."""
    sentences: bool = True
    """Whether a text is tagged a sentence at a time, because the model was trained that way."""
    segmenter: str | None = field(default=None, repr=False)
    """Weights for cutting unspaced scripts into words. Without them each character is a word."""

    def split(self, text: str) -> Offsets:
        """Each word's place. Every character but white space is in exactly one word."""
        offsets = [match.span() for match in self._pattern.finditer(text)]
        if self.segmenter is None:
            return offsets
        from hf_tagger.corpus.splitting.segmenter import find_cuts

        return cut_words(offsets, find_cuts(text, self.segmenter))

    def with_words(self, sentence: Sentence) -> Sentence:
        """One that came as text is cut into words. Given words stay."""
        if not sentence.from_text or (text := sentence.text) is None:
            return sentence
        offsets = self.split(text)
        return sentence._replace(words=[text[start:end] for start, end in offsets], offsets=offsets)

    def passages(self, text: str, words: Sequence[str], offsets: Offsets) -> list[int]:
        """The bounds, in words, of the parts of a text that no span crosses."""
        ends = sentence_ends(words, offsets) if self.sentences else ()
        return [0, *sorted({*ends, *line_breaks(text, offsets)}), len(words)]

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Splitter":
        values: dict[str, Any] = {name: tuple(value) if type(value) is list else value for name, value in saved.items()}
        return cls(**values)

    @cached_property
    def _pattern(self) -> "regex.Pattern[str]":
        ends = f"(?!{_WORD_CHARACTER})"
        clitic = f"(?i:{_any_of([_literal(clitic) for clitic in self.clitics])}){ends}"
        whole = [
            _literal(word) + (ends if word[-1].isalnum() else "") for word in sorted(self.whole, key=len, reverse=True)
        ]
        return pattern(
            "|".join(
                [
                    r"[A-Za-z]++(?!\S)",  # Most words end here, which spares them the rest.
                    *([URL, EMAIL] if self.addresses else []),
                    *([rf"(?:{LETTER}\.){{2,}}+{ends}", r"(?!I)\p{Lu}\.(?= \p{Lu})"] if self.initials else []),
                    *whole,
                    clitic,
                    f"{LETTER}{{1,20}}?(?=(?={LETTER}){clitic})",
                    self._word(clitic),
                    *(f"{_shape(symbol)}{{2,}}" for symbol in self.repeats),
                    *([f"{UNSPACED}+"] if self.segmenter else []),
                    r"\p{Regional_Indicator}{2}",  # \X would count back through a whole run of flags.
                    # A mark that follows a space would otherwise be lost with that space.
                    r"(?=\S)\X(?<=\S)|\S",
                ]
            )
        )

    def _word(self, clitic: str) -> str:
        leading, inner, trailing = [], [], []
        for shape in self.joins:
            parts = [_shape(character) for character in shape]
            if shape[0] not in "a9":
                leading.append(f"(?<!{_WORD_CHARACTER}){parts[0]}(?={parts[1]})")
            elif shape[-1] not in "a9":
                trailing.append(f"(?<={parts[0]}){parts[1]}(?!{_WORD_CHARACTER})")
            elif shape == "a.a":
                inner.append(rf"(?<={LETTER})\.(?={LETTER})(?!\p{{Lu}}\p{{Ll}})")  # "a.org", but not "left.Then"
            else:
                inner.append(f"(?<={parts[0]}){''.join(parts[1:-1])}(?={parts[-1]})")
        # Soft hyphens and joiners are invisible parts of a word.
        run = rf"(?:{LETTER}[{LETTER}\xad\u200c\u200d]*+|{DIGIT}[{DIGIT}\ufe0f\u20e3]*+)"
        joined = rf"(?=\S?{_WORD_CHARACTER})(?!{clitic}){_any_of(inner)}{run}"
        return f"{_any_of(leading)}?{run}(?:{joined})*+{_any_of(trailing)}?"
