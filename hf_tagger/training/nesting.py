"""How far a corpus's spans overlap, which decides the decoder."""

from collections import Counter
from typing import Any

from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.log import log

_LEAST_SHARE = 0.01
"""Fewer overlaps are more likely slips than a way of annotating."""
_LEAST_LIMIT = 20


class Nesting:
    def __init__(self) -> None:
        self._notes = Notes()
        self._spans = self._inner = self._longest = self._depth = 0

    def add(self, sentence: Sentence) -> None:
        if spans := (sentence := sentence.keeping(lambda span: span.label != UNKNOWN)).spans:
            inner = len(spans) - len(self._notes.flat_spans(sentence))
            self._spans, self._inner = self._spans + len(spans), self._inner + inner
            self._longest = max(self._longest, *(end - start for start, end, _ in spans))
            self._depth = max(self._depth, max(Counter(span.start for span in spans).values()) if inner else 1)

    def decoder(self, asked: str | None, may_nest: bool) -> str:
        """With a note on the choice, or on what it loses."""
        if asked is None and may_nest and self._inner and self._inner >= _LEAST_SHARE * self._spans:
            log.warning(
                f"Note: {self._inner:,} of {self._spans:,} spans overlap a longer one, so the decoder is span. "
                "--decoder crf would learn only the longer ones."
            )
            return SPAN_DECODER
        if asked != SPAN_DECODER:
            self._notes.show()
        return asked or "crf"

    def span_options(self) -> dict[str, Any]:
        return {"limit": max(self._longest, _LEAST_LIMIT), "depth": self._depth, "overlaps": self._inner > 0}
