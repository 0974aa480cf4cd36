"""Text in, entities out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, count, pairwise, starmap
from numbers import Real
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.chunks import Document, chunks, documents
from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Layer, Sentence, Span, without_overlaps
from hf_tagger.decoding.decoder import SpanDecoder, Transitions
from hf_tagger.decoding.nbest import best_of_parts
from hf_tagger.decoding.pairs import SPAN_DECODER, PairDecoder
from hf_tagger.encoding.packing import plan_batches, row_length
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.backend import Backend
from hf_tagger.inference.entities import Entities, entities_of, labellings_of
from hf_tagger.inference.given import given_sentence, split_sentence
from hf_tagger.modeling.settings import Rule, Settings

MOST_LABELLINGS = 100
_CHUNK_WORDS = 10_000
"""About how many words are packed together: enough to fill the rows, and little to hold in memory."""


class Pipeline:
    """Of several tasks it gives the labels of `layer`, or else those of the first with the others beside them."""

    def __init__(
        self, backend: Backend, rules: Sequence[Rule] = (), layer: str | None = None, threshold: float = 0
    ) -> None:
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise TaggerError(f"The threshold is a number from 0 to 1, not {quote(threshold)}.")
        self._backend, self._layer, self._threshold = backend, layer, threshold
        self.tasks = backend.settings.by_layer()
        """Each task's settings, by name. A lone task's name is empty."""
        if layer is not None and layer not in backend.settings.layers:
            known = ", ".join(map(quote, backend.settings.layers)) or "only one, with no name"
            raise TaggerError(f"The model has no layer {quote(layer)}. It has {known}.")
        edges = accumulate((len(own.tags) for own in self.tasks.values()), initial=0)
        self._states = dict(zip(self.tasks, starmap(slice, pairwise(edges)), strict=True))
        self._decoders = {
            name: _decoder(own, backend.transitions.part(self._states[name]))
            for name, own in self.tasks.items()
            if layer in (None, name)
        }
        self._main, self._decoder = next(iter(self._decoders.items()))
        self.settings, self.transitions = self.tasks[self._main], backend.transitions.part(self._states[self._main])
        self._added, rules = rules, [*rules, *self.settings.rules]
        self.labels = sorted({*self._decoder.labels, *(rule["label"] for rule in rules)})
        self._matcher: Callable[[Sentence], Sentence] | None = None
        if rules:
            from hf_tagger.inference.rules import Matcher

            self._matcher = Matcher(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._backend, self._added, self._layer, self._threshold)

    def with_rules(self, rules: Sequence[Rule]) -> "Pipeline":
        return Pipeline(self._backend, [*rules, *self._added], self._layer, self._threshold) if rules else self

    def layer(self, name: str) -> "Pipeline":
        """The pipeline of one of the model's tasks. It shares this one's network."""
        return Pipeline(self._backend, self._added, name, self._threshold)

    def with_threshold(self, threshold: float) -> "Pipeline":
        """One that leaves out the spans with a lower score. It shares this one's network."""
        return Pipeline(self._backend, self._added, self._layer, threshold)

    @overload
    def __call__(self, texts: str | Mapping[str, Any]) -> Entities: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterator[Any]) -> Iterator[Entities]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[Any]) -> list[Entities]: ...
    @overload
    def __call__(self, texts: Sequence[str], **inputs: Any) -> Entities: ...
    def __call__(self, texts: Any, **inputs: Any) -> Any:
        """The entities of a text, or a list of them for each of several texts. An iterator is streamed.

        A record of `tokens` and what else the model needs may stand for a text. So may words and those as keywords.
        """
        return self._each(texts, inputs, entities_of)

    def layers(self, texts: Any, **inputs: Any) -> Any:
        """As a call, but for each text the entities of every task by its name, all from one pass."""
        if len(self._decoders) == 1:
            return self._each(texts, inputs, lambda found: {self._main: entities_of(found)})
        return self._each(texts, inputs, lambda found: {name: entities_of(found.layer(name)) for name in found.layers})

    def tag(self, sentences: Iterable[Any], scheme: str = "BIO", document: bool = False) -> list[list[str]]:
        """One tag for each word of sentences that are already split: lists of words, or records as in a call.

        With `document`, they are each other's context.
        """
        output = WORD_LABELS if self.settings.scheme is WORD_LABELS else scheme_named(scheme)
        given = (split_sentence(one, number, 0 if document else None) for number, one in enumerate(sentences, 1))
        return [output.encode(without_overlaps(found.spans), len(found.words)) for found in self.predict(given)]

    def nbest(self, texts: Any, n: int = 5, **inputs: Any) -> Any:
        """As a call, but for each text up to n labellings, best first, each a `probability` and its `entities`."""
        if not (isinstance(n, int) and 1 <= n <= MOST_LABELLINGS):
            raise TaggerError(f"n is a whole number from 1 to {MOST_LABELLINGS}, not {quote(n)}.")
        return self._each(texts, inputs, labellings_of, n)

    def _each(self, texts: Any, inputs: Mapping[str, Any], result: Callable[[Sentence], Any], nbest: int = 0) -> Any:
        if unknown := [name for name in inputs if name not in self.settings.needs]:
            raise TaggerError(f"This model takes no {quote(unknown[0])}.")
        texts = {"tokens": texts, **inputs} if inputs else texts
        if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
            return result(next(self.predict([given_sentence(texts, 1)], nbest)))
        results = map(result, self.predict(map(given_sentence, texts, count(1)), nbest))
        return results if isinstance(texts, Iterator) else list(results)

    def predict(self, sentences: Iterable[Sentence], nbest: int = 0) -> Iterator[Sentence]:
        """Each sentence with the model's spans and scores. One that came as text is cut by the model's splitter.

        With `nbest`, a field of that name has so many labellings, with character offsets.
        """
        split = map(self.settings.splitter.with_words, sentences)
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
            scores = self._emissions(tokens)[:, self._states[self._main]]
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
                self._decoder.reserve(emissions[first:, self._states[self._main]], span)
            first += len(sentence.words)
        # A passage's windows are merged before it is decoded, so a span may cross them.
        lengths = [len(passage) for text in texts for passage in text]
        decoded = {
            name: iter(decode(emissions[:, self._states[name]], lengths)) for name, decode in self._decoders.items()
        }
        first = 0
        for sentence, _, own in chain.from_iterable(cut):
            if nbest:
                sentence = self._with_labellings(sentence, emissions[first:, self._states[self._main]], own, nbest)
                first += own[-1]
            spans, scores = _joined(decoded[self._main], own, self._threshold)
            if self._matcher and sentence.spans:
                spans, scores = self._with_matches(sentence.spans, spans, scores)
            layers = {}
            for name in decoded if len(decoded) > 1 else ():
                found = (spans, scores) if name == self._main else _joined(decoded[name], own, self._threshold)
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
        kept = (pair for pair in zip(spans, scores, strict=True) if labels.keys().isdisjoint(range(*pair[0][:2])))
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
        shape = sum(window.word_count for window in windows), len(self._backend.transitions.start)
        emissions = np.empty(shape, dtype=np.float32)
        rows = encoder.rows(windows, self._backend.row_pieces)
        for numbers in plan_batches(list(map(row_length, rows)), self._backend.batch_pieces, padding=encoder.pads):
            batch = [rows[number] for number in numbers]
            words = [np.arange(window.word_count) + window.first_word for row in batch for window in row]
            emissions[np.concatenate(words)] = self._backend.emissions(batch)
        if not np.isfinite(emissions).all():
            raise TaggerError("The model's scores are not finite. Its weights are damaged, or its training diverged.")
        return emissions


def _decoder(settings: Settings, transitions: Transitions) -> SpanDecoder | PairDecoder:
    if settings.decoder == SPAN_DECODER:
        limit, overlaps = (settings.decoder_options[name] for name in ("limit", "overlaps"))
        return PairDecoder(settings.tags, settings.calibration, limit, overlaps)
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
