"""Lining predictions up with the gold sentences."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from operator import eq, itemgetter

import numpy as np

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.offsets import cut_words, on_words
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.schemes import BIO, IO, WORD_LABELS, Scheme
from hf_tagger.corpus.sentence import Sentence, Span, Triple, without_overlaps
from hf_tagger.corpus.tag_reader import Integers, Labelling, TagReader
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.errors import TaggerError, quote


@dataclass(frozen=True)
class Paired:
    """Both sides' spans, counted through the words of all the sentences, which lie end to end."""

    name: str
    scheme: Scheme
    mode: str
    sentences: Sequence[Sentence]
    """The gold sentences. Empty if there were only tags."""
    bounds: Sequence[int]
    """Where each sentence starts, and where the last one ends."""
    gold: set[Triple]
    predicted: set[Triple]
    right_tags: int
    confidences: Mapping[Triple, float] = field(default_factory=dict)
    """Each predicted span's probability, if a model gave them."""
    unknown_words: int = 0

    def by_sentence(self, spans: Iterable[Triple]) -> Integers:
        """How many of the spans each sentence has."""
        starts = np.sort(np.fromiter(map(itemgetter(0), spans), np.int64))
        return np.diff(starts.searchsorted(self.bounds))

    def locate(self, word: int) -> tuple[Sentence, int]:
        """A word's sentence, and the position of that sentence's first word."""
        number = bisect_right(self.bounds, word) - 1
        return self.sentences[number], self.bounds[number]


def _held_to(gold: Scheme, predicted: Scheme) -> Scheme:
    """A system that forgets its B tags looks like IO or IOB1, and is still held to the gold scheme."""
    return gold if predicted is IO or predicted.only_when_touching else predicted


def _mode(mode: str, scheme: Scheme) -> str:
    return WORD_LABELS.name if scheme is WORD_LABELS else mode


def pair_up(gold: Corpus, predicted: Corpus, mode: str, unscored: Collection[str] = ()) -> Paired:
    """Refuses at the first word that differs. In strict mode, spans that the scheme does not allow are left out."""
    if gold.task != predicted.task:
        kinds = {"words": "one label a word", "spans": "spans"}
        raise TaggerError(
            f"The gold labels in {gold.name} are {kinds[gold.task]}, but those in {predicted.name} are "
            f"{kinds[predicted.task]}. Choose with --column or --predicted-column."
        )
    scheme, predicted_scheme = gold.scheme, _held_to(gold.scheme, predicted.scheme)
    common = scheme if predicted_scheme is scheme else BIO
    sentences: list[Sentence] = []
    wanted: list[Triple] = []
    offered: list[Triple] = []
    bounds, right_tags, unknown, confidences = [0], 0, 0, list[float]()
    has_unknown = bool(unscored) or any(span[2] == UNKNOWN for sentence in gold.sentences for span in sentence.spans)
    # Blank texts have no line in a column file, so they cannot be lined up.
    for truth, guess in zip_longest(*([s for s in corpus.sentences if s.words] for corpus in (gold, predicted))):
        if truth is None or guess is None:
            shorter, extra = (gold, guess) if truth is None else (predicted, truth)
            raise TaggerError(
                f"{shorter.name} ends after {len(sentences):,} sentences, but there are more: {extra.place()}."
            )
        gold_tags, predicted_tags = truth.tags, guess.tags
        if mode == "strict":
            truth, guess = _valid_only(truth, scheme), _valid_only(guess, predicted_scheme)
        if unscored:
            truth, guess = _scored_only(truth, guess, unscored, scheme is WORD_LABELS)
        if truth.words != guess.words and list(truth.words) != list(guess.words):
            truth, guess = _on_shared_words(truth, guess)
            gold_tags = predicted_tags = None
        if has_unknown or truth.complete is not None:
            truth, guess, skipped = _where_known(truth, guess, scheme is not WORD_LABELS)
            unknown += skipped
            gold_tags = None
        if gold_tags is None or predicted_tags is None or predicted_scheme is not scheme:
            gold_tags, predicted_tags = (
                common.encode(without_overlaps(side.spans), len(side.words)) for side in (truth, guess)
            )
        right_tags += len(gold_tags) if gold_tags == predicted_tags else sum(map(eq, gold_tags, predicted_tags))
        offset = bounds[-1]
        for start, end, label in truth.spans:
            wanted.append((start + offset, end + offset, label))
        for start, end, label in guess.spans:
            offered.append((start + offset, end + offset, label))
        confidences += guess.scores or ()
        sentences.append(truth)
        bounds.append(offset + len(truth.words))
    scored = dict(zip(offered, confidences, strict=True)) if len(confidences) == len(offered) else {}
    return Paired(
        gold.name,
        scheme,
        _mode(mode, scheme),
        sentences,
        bounds,
        set(wanted),
        set(offered),
        right_tags - unknown,
        scored,
        unknown,
    )


def pair_tag_lists(gold: list[list[str]], predicted: list[list[str]], mode: str, options: ReadOptions) -> Paired:
    """The same for bare lists of tags, as seqeval takes them. No sentence is made, which is several times quicker."""
    lengths = [list(map(len, side)) for side in (gold, predicted)]
    if lengths[0] != lengths[1]:
        pairs = enumerate(zip_longest(*lengths, fillvalue="no"), 1)
        number, (wanted, offered) = next((number, pair) for number, pair in pairs if pair[0] != pair[1])
        raise TaggerError(f"The tags do not line up: sentence {number} has {wanted} gold and {offered} predicted.")

    def read(side: list[list[str]], name: str, scheme: Scheme | None) -> tuple[Labelling, Scheme]:
        task = options.task if scheme is None else scheme.task
        own = replace(options, task=task, repair="discard" if mode == "strict" else options.repair)
        reader = TagReader(own, Notes())
        return reader(
            side, lambda sentence, word: f"the {name} tags, sentence {sentence + 1}, word {word + 1}"
        ), reader.scheme

    truth, scheme = read(gold, "gold", None)
    if UNKNOWN in truth.labels or options.types is not None:
        raise TaggerError("Partly labelled data is scored as sentences. Give records with tokens and tags.")
    guess, found = read(predicted, "predicted", scheme)
    predicted_scheme = _held_to(scheme, found)
    if predicted_scheme is not found and mode == "strict":
        options = replace(options, scheme=scheme.name)
        guess = read(predicted, "predicted", scheme)[0]
    spans = [list(zip(side.starts.tolist(), side.ends.tolist(), side.labels, strict=True)) for side in (truth, guess)]
    tags = [truth.tags, guess.tags]
    if predicted_scheme is not scheme:
        tags = [BIO.encode(side, len(truth.tags)) for side in spans]
    return Paired(
        "the tags",
        scheme,
        _mode(mode, scheme),
        (),
        truth.bounds.tolist(),
        set(spans[0]),
        set(spans[1]),
        sum(map(eq, *tags)),
    )


def _where_known(truth: Sentence, guess: Sentence, has_edges: bool) -> tuple[Sentence, Sentence, int]:
    """Both sides with only the spans that can be judged, and how many words cannot."""
    unknown = truth.unknown_words()
    # Where a span ends is not known if it may go on into the word beside it.
    open_ended = [span for span in truth.spans if span.start - 1 in unknown or span.end in unknown] * has_edges
    unknown.update(word for start, end, _ in open_ended for word in range(start, end))

    def is_judged(span: Span) -> bool:
        is_complete = truth.complete is None or span.label in truth.complete
        return is_complete and unknown.isdisjoint(range(span.start, span.end))

    return truth.keeping(is_judged), guess.keeping(is_judged), len(unknown)


def _scored_only(
    truth: Sentence, guess: Sentence, unscored: Collection[str], by_word: bool
) -> tuple[Sentence, Sentence]:
    """A word whose own label is unscored becomes unknown, so that it does not count in the accuracy either."""
    if by_word:
        truth = truth._replace(
            spans=[one._replace(label=UNKNOWN) if one.label in unscored else one for one in truth.spans]
        )

    def is_scored(span: Span) -> bool:
        return span.label not in unscored

    return truth.keeping(is_scored), guess.keeping(is_scored)


def _valid_only(sentence: Sentence, scheme: Scheme) -> Sentence:
    invalid = set(scheme.invalid(sentence.spans, sentence.tags)) if sentence.tags and sentence.spans else None
    if not invalid:
        return sentence
    dropped = {span for i, span in enumerate(sentence.spans) if i in invalid and span.label != UNKNOWN}
    return sentence.keeping(lambda span: span not in dropped)


def _on_shared_words(truth: Sentence, guess: Sentence) -> tuple[Sentence, Sentence]:
    """One text cut in two ways is compared on the words that both cuts make together."""
    if truth.text is None or truth.text != guess.text or truth.offsets is None or guess.offsets is None:
        index = next(i for i, (a, b) in enumerate(zip_longest(truth.words, guess.words)) if a != b)
        found = [
            f"{side.place(index)} has {quote(side.words[index])}"
            if index < len(side.words)
            else f"the sentence ends at {side.place(index)}"
            for side in (truth, guess)
        ]
        raise TaggerError(f"The words do not line up: {found[0]}, but {found[1]}.")
    offsets = cut_words(truth.offsets, (edge for word in guess.offsets for edge in word))
    return (
        on_words(truth, truth.text, offsets, truth.character_spans()[1]),
        on_words(guess, truth.text, offsets, guess.character_spans()[1]),
    )
