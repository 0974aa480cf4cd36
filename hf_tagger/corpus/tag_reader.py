"""From the tags that a source gives to spans, many sentences at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, count, pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.schemes import BIO, WORD_LABELS, Scheme, Step, detect_scheme, scheme_named
from hf_tagger.corpus.sentence import Span
from hf_tagger.corpus.tags import OUTSIDE, UNKNOWN, TagStyle, standard_tag, tag_style
from hf_tagger.errors import TaggerError, quote

Integers = NDArray[np.int64]
Place = Callable[[int, int], str]
"""The file and line of a sentence's word."""

_PREFIXES = "OBIESLUM"
_STEPS: list[Step] = list(product(_PREFIXES, _PREFIXES, (False, True)))
_JOINS = np.array([BIO.joins(f"{before}-x", f"{after}-{'yx'[same]}") for before, after, same in _STEPS])


class Labelling(NamedTuple):
    """The labels of sentences whose words lie end to end. All positions count from the first word of all."""

    bounds: Integers
    """Where each sentence starts, and where the last one ends."""
    tags: list[str]
    """In standard spelling, and not repaired."""
    starts: Integers
    ends: Integers
    labels: list[str]


class TagReader:
    """The first call decides the task. The scheme is the one that fits all calls so far best."""

    def __init__(self, options: ReadOptions, notes: Notes) -> None:
        self._options, self._notes = options, notes
        self.scheme: Scheme = scheme_named(options.scheme) if options.scheme else BIO
        self.style: TagStyle | None = None
        self.invalid_sequences = 0
        self._steps: Counter[Step] = Counter()

    def __call__(self, sentences: Sequence[Sequence[str]], place: Place) -> Labelling:
        """The spans as conlleval reads them, which is the same under every scheme."""
        bounds = np.cumsum([0, *map(len, sentences)])
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int64, bounds[-1])
        given = list(map(str, numbers))

        def where(position: int) -> str:
            sentence = int(bounds.searchsorted(position, "right")) - 1
            return place(sentence, int(position - bounds[sentence]))

        if self.style is None and numbers:
            self._choose_style(dict(zip(given, np.bincount(ids).tolist(), strict=True)), where(0))
        names = [
            self._standard(tag) or self._refuse(tag, where(int(np.argmax(ids == number))))
            for number, tag in enumerate(given)
        ]
        tags = np.array(names, dtype=object)[ids].tolist()
        if self.scheme is WORD_LABELS or not tags:
            return Labelling(bounds, tags, np.arange(len(tags)), np.arange(len(tags)) + 1, tags)

        # An O is put between the sentences, so that every step is one between two neighbours.
        padded = np.insert(ids, bounds, len(names))
        names.append(OUTSIDE)
        labels = np.array([name[2:] for name in names], dtype=object)
        prefixes = np.array([_PREFIXES.index(name[0]) for name in names])[padded]
        kinds = np.unique(labels, return_inverse=True)[1][padded]
        steps = (prefixes[:-1] * len(_PREFIXES) + prefixes[1:]) * 2 + (kinds[:-1] == kinds[1:])
        is_known = (labels != UNKNOWN)[padded]
        is_judged = is_known[:-1] & is_known[1:]  # Any tag may stand beside an unknown one.
        if not self._options.scheme:
            counts = np.bincount(steps[is_judged]).tolist()
            self._steps.update({_STEPS[step]: times for step, times in enumerate(counts) if times})
            self.scheme = detect_scheme(self._steps)
        before = np.flatnonzero(padded < len(names) - 1) - 1
        into, out_of = steps[before], steps[before + 1]
        inside = np.array([name != OUTSIDE for name in names])[ids]
        starts, ends = np.flatnonzero(inside & ~_JOINS[into]), np.flatnonzero(inside & ~_JOINS[out_of]) + 1
        found = Labelling(bounds, tags, starts, ends, labels[ids[starts]].tolist())

        illegal = np.array([step not in self.scheme.legal_steps for step in _STEPS])[steps] & is_judged
        suspects = np.unique(bounds.searchsorted(np.flatnonzero(illegal[before] | illegal[before + 1]), "right") - 1)
        return self._repaired(found, suspects.tolist(), place) if len(suspects) else found

    def _choose_style(self, given: dict[str, int], place: str) -> None:
        options = self._options
        if options.labels is None and options.task != "words" and all(tag.lstrip("-").isdecimal() for tag in given):
            raise TaggerError(
                f"{place}: the labels are numbers. Give their names in order with --labels, "
                "such as --labels O,B-PER,I-PER, or keep them as word labels with --task words."
            )
        self.style = tag_style({self._options.label_name(tag) or "": times for tag, times in given.items()})
        if options.task == "words":
            self.style = TagStyle.WORDS
        elif self.style is TagStyle.WORDS and (options.task == "spans" or options.scheme) and not options.predicted:
            self.style = TagStyle.BARE
        if self.style is TagStyle.WORDS:
            self.scheme = WORD_LABELS

    def _standard(self, tag: str) -> str | None:
        name = self._options.label_name(tag)
        return name and self.style and standard_tag(name, self.style)

    def _refuse(self, tag: str, place: str) -> str:
        if self._options.label_name(tag) is None:
            cause = f"the label id {quote(tag)} is not among the {len(self._options.labels or ())} names of --labels."
        elif not tag.strip():
            cause = "a word has no label. Give it one, such as O."
        else:
            cause = f"{quote(tag)} is not a span tag like the others. Write O, or a prefix and a type such as B-PER."
        raise TaggerError(f"{place}: {cause}")

    def _repaired(self, found: Labelling, suspects: list[int], place: Place) -> Labelling:
        """Applies the repair rule to the sentences that have an illegal step."""
        rule, name = self._options.repair, self.scheme.name
        note = f"invalid {name} sequences {'dropped' if rule == 'discard' else 'read as spans'} (repair rule: {rule})"
        bounds, firsts = found.bounds.tolist(), found.starts.searchsorted(found.bounds).tolist()
        starts, ends = _within_sentences(found)
        invalid = []
        for sentence in suspects:
            first, last = firsts[sentence], firsts[sentence + 1]
            tags = found.tags[bounds[sentence] : bounds[sentence + 1]]
            own = list(zip(starts[first:last], ends[first:last], found.labels[first:last], strict=True))
            for index in self.scheme.invalid(own, tags):
                start, end, _ = own[index]
                if f"I-{UNKNOWN}" in tags[max(start - 1, 0) : end + 1]:
                    continue
                if rule == "refuse":
                    shown = quote(" ".join(tags[max(start - 1, 0) : end + 1]))
                    raise TaggerError(
                        f"{place(sentence, start)}: {shown} is not valid {name}. Correct it, or use --repair conlleval."
                    )
                self._notes.add(note, place(sentence, start))
                invalid.append(first + index)
        self.invalid_sequences += len(invalid)
        if rule != "discard":
            return found
        labels = np.delete(np.array(found.labels, object), invalid).tolist()
        return found._replace(
            starts=np.delete(found.starts, invalid), ends=np.delete(found.ends, invalid), labels=labels
        )


def _within_sentences(found: Labelling) -> tuple[list[int], list[int]]:
    """The spans' starts and ends, each counted from its own sentence's first word."""
    offsets = np.repeat(found.bounds[:-1], np.diff(found.starts.searchsorted(found.bounds)))
    return (found.starts - offsets).tolist(), (found.ends - offsets).tolist()


def by_sentence(found: Labelling) -> list[list[Span]]:
    # A corpus repeats the same few thousand spans, which are shared to save time and memory.
    spans = list(map(_shared_span, zip(*_within_sentences(found), found.labels, strict=True)))
    return [spans[first:last] for first, last in pairwise(found.starts.searchsorted(found.bounds).tolist())]


_shared_span = lru_cache(maxsize=1 << 16)(Span._make)
