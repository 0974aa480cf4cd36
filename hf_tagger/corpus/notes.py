"""A count of everything that was repaired, skipped or lost, with where it happened."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.log import log

PLACES_KEPT = 100
PLACES_SHOWN = 3


class Notes:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[str]] = {}

    def add(self, kind: str, place: str) -> None:
        """Count one case of `kind`, a plural phrase such as "rejected tasks skipped"."""
        self.counts[kind] += 1
        places = self.places.setdefault(kind, [])
        if len(places) < PLACES_KEPT:
            places.append(place)

    def flat_spans(self, sentence: Sentence) -> Sequence[Span]:
        """The spans of a sentence that tags can hold. The others are counted."""
        kept = without_overlaps(sentence.spans)
        if len(kept) < len(sentence.spans):
            for span in sorted(set(sentence.spans) - set(kept)):
                self.add("overlapping spans left out of the tags (the longer one is kept)", sentence.place(span.start))
        return kept

    def show(self) -> None:
        for line in self.lines():
            log.warning(line)

    def lines(self) -> Iterator[str]:
        for kind, count in self.counts.items():
            places = list(dict.fromkeys(self.places[kind]))
            more = "; ..." if len(places) > PLACES_SHOWN else ""
            yield f"Note: {kind}: {count:,} ({'; '.join(places[:PLACES_SHOWN])}{more})"
