"""Finding the spans that regular expressions and phrase lists fix before the model decodes."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex
from ahocorasick_rs import BytesAhoCorasick, Implementation

from hf_tagger.corpus.offsets import cut_words
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.corpus.splitting.characters import DIGIT, LETTER, UNSPACED, pattern
from hf_tagger.errors import TaggerError, quote
from hf_tagger.modeling.settings import Rule

Match = tuple[int, int, int]
"""Its start and end in the text, and the number of its rule."""

_ATOM = pattern(rf"[{LETTER}{DIGIT}][{LETTER}{DIGIT}\p{{Cf}}]*|[^\s\p{{Cf}}]\p{{M}}*|\n[^\S\n]*\n")
"""Phrases are compared in these units, so spacing does not matter. A blank line is one, so no phrase crosses it."""
_INVISIBLE = pattern(r"\p{Cf}")
_BLANK_LINE = pattern(r"\n[^\S\n]*\n")
_SPACED = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])"
_EDGE = f"(?!(?<={_SPACED}){_SPACED})"
_INSIDE_WORD = pattern(
    rf"\p{{M}}|(?<={LETTER})['’]{LETTER}|(?<={LETTER}['’]){LETTER}"
    r"|(?<=\d)\.\d|(?<=\d\.)\d|(?<=\d),\d{1,3}\b|(?<=\d,)\d{1,3}\b"
)
_SECONDS, _SECONDS_A_CHARACTER = 2, 2e-5


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.labels = [rule["label"] for rule in rules]
        self._patterns = [
            (number, source, _between_edges(source, rule["ignore_case"]))
            for number, rule in enumerate(rules)
            for source in rule["pattern"]
        ]
        self._lists = [found for ignore_case in (False, True) if (found := _Phrases(rules, ignore_case)).rules]

    def __call__(self, sentence: Sentence) -> Sentence:
        """The sentence with the rules' spans as its own. Words that we split are split again where a match ends."""
        text, offsets = sentence.located()
        matches = [*self._of_patterns(text), *(match for phrases in self._lists for match in phrases.find(text))]
        edges = {edge for pair in offsets for edge in pair} if matches else set()

        def fits(edge: int) -> bool:
            return edge in edges or (sentence.from_text and not _INSIDE_WORD.match(text, edge))

        # Of the rules that match the same words, the first is written last.
        labels = {(start, end): self.labels[rule] for start, end, rule in sorted(matches, reverse=True)}
        spans = without_overlaps(sorted(Span(*pair, label) for pair, label in labels.items() if all(map(fits, pair))))
        if not spans:
            return sentence._replace(spans=())
        if (cut := cut_words(offsets, (edge for span in spans for edge in span[:2]))) is not offsets:
            sentence = sentence._replace(words=[text[start:end] for start, end in cut], offsets=cut)
        firsts, lasts = ({pair[side]: index + side for index, pair in enumerate(cut)} for side in (0, 1))
        whole = (span for span in spans if span.start in firsts and span.end in lasts)
        return sentence._replace(spans=[Span(firsts[start], lasts[end], label) for start, end, label in whole])

    def _of_patterns(self, text: str) -> Iterator[Match]:
        for rule, source, compiled in self._patterns:
            lines = text if "\\r" in source else text.replace("\r", "\n")  # `$` knows only the line feed.
            try:
                found = list(compiled.finditer(lines, timeout=_SECONDS + _SECONDS_A_CHARACTER * len(text)))
            except TimeoutError:
                raise TaggerError(
                    f"The pattern {quote(source)} of the rule for {quote(self.labels[rule])} takes too long. "
                    "Look for a repeat inside a repeat."
                ) from None
            for match in found:
                start = match.start() + match[0].index(core := match[0].strip())
                if core and not _BLANK_LINE.search(text, start, start + len(core)):
                    yield start, start + len(core), rule


def _between_edges(source: str, ignore_case: bool) -> "regex.Pattern[str]":
    """The edges are part of the pattern, so that `m|mg` goes on to its second choice in "5 mg"."""
    ends_comment = "\n" * bool(regex.compile(source).flags & regex.VERBOSE)
    return regex.compile(f"{_EDGE}(?:{source}{ends_comment}){_EDGE}", regex.MULTILINE | regex.IGNORECASE * ignore_case)


class _Phrases:
    def __init__(self, rules: Sequence[Rule], ignore_case: bool) -> None:
        self._ignore_case = ignore_case
        keys = {
            self._key(atoms): number
            for number, rule in reversed(list(enumerate(rules)))
            if rule["ignore_case"] == ignore_case
            for atoms in map(_ATOM.findall, rule["phrases"])
            if atoms
        }
        self.rules = list(keys.values())
        self._automaton = BytesAhoCorasick(keys, implementation=Implementation.ContiguousNFA)

    def _key(self, atoms: Sequence[str]) -> bytes:
        """Each atom stands between spaces, so only whole ones can match."""
        text = unicodedata.normalize("NFD", " ".join(["", *("\n" if atom[0] == "\n" else atom for atom in atoms), ""]))
        text = text if text.isascii() else _INVISIBLE.sub("", text)
        return (text.casefold() if self._ignore_case else text).replace("’", "'").encode(errors="surrogatepass")

    def find(self, text: str) -> Iterator[Match]:
        key = self._key(_ATOM.findall(text))
        if found := self._automaton.find_matches_as_indexes(key, overlapping=True):
            atoms = [match.span() for match in _ATOM.finditer(text)]
            spaces = accumulate((len(part) + 1 for part in key.split(b" ")[1:]), initial=0)
            following = {place: index for index, place in enumerate(spaces)}
            for phrase, start, end in found:
                yield atoms[following[start]][0], atoms[following[end - 1] - 1][1], self.rules[phrase]
