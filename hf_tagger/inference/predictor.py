"""Sentences in, the same sentences with a model's spans out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.chunks import Document, chunks, documents
from hf_tagger.corpus.inputs import PREDICATE, with_predicate
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Layer, Sentence, Span
from hf_tagger.decoding.decoder import SpanDecoder, Transitions
from hf_tagger.decoding.nbest import best_of_parts
from hf_tagger.decoding.pairs import SPAN_DECODER, PairDecoder
from hf_tagger.encoding.packing import plan_batches, row_length
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.backend import Backend
from hf_tagger.modeling.settings import Rule, Settings

_CHUNK_WORDS = 10_000
"""About how many words are packed together: enough to fill the rows, and little to hold in memory."""


class Predictor:
    """Of several tasks it gives the labels of `layer`, or else those of the first with the others beside them."""

    def __init__(
        self, backend: Backend, rules: Sequence[Rule] = (), layer: str | None = None, threshold: float = 0
    ) -> None:
        if not (isinstance(threshold, int | float | np.floating) and 0 <= threshold <= 1):
            raise TaggerError(f"The threshold is a number from 0 to 1, not {quote(threshold)}.")
        self._backend, self._layer, self._threshold = backend, layer, threshold
        self.tasks = backend.settings.by_layer()
        """Each task's settings, by name. A lone task's name is empty."""
        if layer is not None and layer not in backend.settings.layers:
            known = ", ".join(map(quote, backend.settings.layers)) or "only one, with no name"
            raise TaggerError(f"The model has no layer {quote(layer)}. It has {known}.")
        self._states = _slices({name: len(own.tags) for name, own in self.tasks.items()})
        chains = _slices({name: own.chain_states for name, own in self.tasks.items()})
        self._decoders = {
            name: _decoder(own, backend.transitions.part(chains[name]))
            for name, own in self.tasks.items()
            if layer in (None, name)
        }
        self.layer_name, self._decoder = next(iter(self._decoders.items()))
        self.settings, self.transitions = self.tasks[self.layer_name], backend.transitions.part(chains[self.layer_name])
        self._added, rules = rules, [*rules, *self.settings.rules]
        self.labels = sorted({*self._decoder.labels, *(rule["label"] for rule in rules)})
        self._matcher: Callable[[Sentence], Sentence] | None = None
        if rules:
            from hf_tagger.inference.rules import Matcher

            self._matcher = Matcher(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._backend, self._added, self._layer, self._threshold)

    def predict(self, sentences: Iterable[Sentence], nbest: int = 0) -> Iterator[Sentence]:
        """Each sentence with the model's spans and scores. One that came as text is cut by the model's splitter.

        With `nbest`, a field of that name has so many labellings, with character offsets.
        """
        split = map(self.settings.splitter.with_words, sentences)
        if self._matcher and PREDICATE in self.settings.needs:  # The matches replace the span that may show it.
            split = map(with_predicate, split)
        for chunk in chunks(documents(map(self._matcher, split) if self._matcher else split), _CHUNK_WORDS):
            yield from self._predict_chunk(chunk, nbest)

    def passages(self, sentence: Sentence) -> list[Sentence]:
        """The words of a text, in the parts that the model would tag apart."""
        split = self.settings.splitter.with_words(sentence)
        bounds = pairwise(self._bounds(split))
        return [Sentence(split.words[start:end], document=sentence.document) for start, end in bounds if start < end]

    def emissions(self, sentences: Iterable[Sentence]) -> Iterator[NDArray[np.float32]]:
        """For each sentence, the network's scores (W, T) for its words as they are. Rules play no part."""
        for chunk in chunks(documents(sentences), _CHUNK_WORDS):
            tokens = [list(map(self._backend.encoder.tokens, document)) for document in chunk]
            scores = self._emissions(tokens)[:, self._states[self.layer_name]]
            yield from np.split(scores, list(accumulate(len(one.words) for one in chain.from_iterable(chunk)))[:-1])

    def doubts(self, sentences: Iterable[Sentence]) -> Iterator[NDArray[Any]]:
        """For each sentence, how unsure the model is of each of its words, in nats."""
        return map(self._decoder.doubts, self.emissions(sentences))

    def _predict_chunk(self, chunk: list[Document], nbest: int) -> Iterator[Sentence]:
        tokens = self._backend.encoder.tokens
        cut = [[(sentence, tokens(sentence), self._bounds(sentence)) for sentence in document] for document in chunk]
        texts = [[words[start:end] for _, words, own in document for start, end in pairwise(own)] for document in cut]
        emissions, first = self._emissions(texts), 0
        for sentence in chain.from_iterable(chunk) if self._matcher else ():
            for span in sentence.spans:
                self._decoder.reserve(emissions[first:, self._states[self.layer_name]], span)
            first += len(sentence.words)
        # A passage's windows are merged before it is decoded, so a span may cross them.
        lengths = [len(passage) for text in texts for passage in text]
        decoded = {
            name: iter(decode(emissions[:, self._states[name]], lengths)) for name, decode in self._decoders.items()
        }
        first = 0
        for sentence, _, own in chain.from_iterable(cut):
            if nbest:
                sentence = self._with_labellings(sentence, emissions[first:, self._states[self.layer_name]], own, nbest)
                first += own[-1]
            spans, scores = _joined(decoded[self.layer_name], own, self._threshold)
            if self._matcher and sentence.spans:
                spans, scores = self._with_matches(sentence.spans, spans, scores)
            layers = {}
            for name in decoded if len(decoded) > 1 else ():
                found = (spans, scores) if name == self.layer_name else _joined(decoded[name], own, self._threshold)
                layers[name] = Layer(*found, labels_words=self.tasks[name].scheme is WORD_LABELS)
            yield sentence._replace(spans=spans, scores=scores, tags=None, layers=layers)

    def _with_labellings(self, sentence: Sentence, emissions: NDArray[Any], bounds: list[int], n: int) -> Sentence:
        parts = ((start, self._decoder.best_labellings(emissions[start:end], n)) for start, end in pairwise(bounds))
        found = []
        for spans, probability in best_of_parts(parts, n):
            if self._matcher and sentence.spans:
                spans = self._with_matches(sentence.spans, spans, [0] * len(spans))[0]
            located = sentence._replace(spans=spans).character_spans()[1]
            found.append({"probability": probability, "spans": [span._asdict() for span in located]})
        return sentence._replace(fields={**sentence.fields, "nbest": found})

    def _with_matches(
        self, matches: Sequence[Span], spans: list[Span], scores: list[float]
    ) -> tuple[list[Span], list[float]]:
        labels = {word: label for start, end, label in matches for word in range(start, end)}
        if self.settings.scheme is WORD_LABELS:
            matches = [Span(word, word + 1, label) for word, label in labels.items()]
        kept = [pair for pair in zip(spans, scores, strict=True) if labels.keys().isdisjoint(range(*pair[0][:2]))]
        if self.settings.decoder_options.get("overlaps"):  # Then a match only replaces a span on the very same words.
            taken = {match[:2] for match in matches}
            kept = [pair for pair in zip(spans, scores, strict=True) if pair[0][:2] not in taken]
        merged = sorted([*kept, *((span, 1.0) for span in matches)])
        return [span for span, _ in merged], [score for _, score in merged]

    def _bounds(self, sentence: Sentence) -> list[int]:
        if sentence.from_text and sentence.text and sentence.offsets:
            return self.settings.splitter.passages(sentence.text, sentence.words, sentence.offsets)
        return [0, len(sentence.words)]

    def _emissions(self, texts: Sequence[Sequence[Sequence[Any]]]) -> NDArray[np.float32]:
        """The scores (W, T) of all the words, in order. With context, the passages of a text see each other."""
        encoder = self._backend.encoder
        windows = encoder.windows(texts if self.settings.context else [[one] for text in texts for one in text])
        shape = sum(window.word_count for window in windows), max(own.stop for own in self._states.values())
        emissions = np.empty(shape, dtype=np.float32)
        rows = encoder.rows(windows, self._backend.row_pieces)
        for numbers in plan_batches(list(map(row_length, rows)), self._backend.batch_pieces, padding=encoder.pads):
            batch = [rows[number] for number in numbers]
            words = [np.arange(window.word_count) + window.first_word for row in batch for window in row]
            emissions[np.concatenate(words)] = self._backend.emissions(batch)
        if not np.isfinite(emissions).all():
            raise TaggerError("The model's scores are not finite. Its weights are damaged, or its training diverged.")
        return emissions


def _slices(sizes: Mapping[str, int]) -> dict[str, slice]:
    return dict(zip(sizes, starmap(slice, pairwise(accumulate(sizes.values(), initial=0))), strict=True))


def _decoder(settings: Settings, transitions: Transitions) -> SpanDecoder | PairDecoder:
    if settings.decoder == SPAN_DECODER:
        limit, overlaps = (settings.decoder_options[name] for name in ("limit", "overlaps"))
        return PairDecoder(settings.tags, settings.calibration, limit, overlaps)
    transitions = transitions.favouring_spans(settings.span_bias, settings.tags, settings.scheme)
    return SpanDecoder(settings.tags, settings.scheme, transitions, settings.calibration)


def _joined(
    decoded: Iterator[tuple[list[Span], list[float]]], bounds: list[int], threshold: float
) -> tuple[list[Span], list[float]]:
    """The spans and scores of the next text, from those of its passages."""
    spans, scores = next(decoded)
    for offset in bounds[1:-1]:
        more, their_scores = next(decoded)
        spans += [Span(start + offset, end + offset, label) for start, end, label in more]
        scores += their_scores
    if threshold:
        kept = [score >= threshold for score in scores]
        return list(compress(spans, kept)), list(compress(scores, kept))
    return spans, scores
