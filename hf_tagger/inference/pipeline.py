"""Text in, entities out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.chunks import Document, chunks, documents
from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.decoding.decoder import SpanDecoder
from hf_tagger.encoding.packing import plan_batches, row_length
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.backend import Backend
from hf_tagger.inference.entities import Entities, entities_of
from hf_tagger.modeling.settings import Rule

_CHUNK_WORDS = 10_000
"""About how many words are packed together: enough to fill the rows, and little to hold in memory."""


class Pipeline:
    def __init__(self, backend: Backend, rules: Sequence[Rule] = ()) -> None:
        self._backend, self.settings, self.transitions = backend, backend.settings, backend.transitions
        self._decoder = SpanDecoder(self.settings.tags, self.settings.scheme, backend.transitions)
        self._added, rules = rules, [*rules, *self.settings.rules]
        self.labels = sorted({*self._decoder.labels, *(rule["label"] for rule in rules)})
        self._matcher: Callable[[Sentence], Sentence] | None = None
        if rules:
            from hf_tagger.inference.rules import Matcher

            self._matcher = Matcher(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._backend, self._added)

    def with_rules(self, rules: Sequence[Rule]) -> "Pipeline":
        return Pipeline(self._backend, [*rules, *self._added]) if rules else self

    @overload
    def __call__(self, texts: str) -> Entities: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterator[str]) -> Iterator[Entities]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[Entities]: ...
    def __call__(self, texts: Any) -> Any:
        """The entities of a text, or a list of them for each of several texts. An iterator is streamed."""
        if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
            return entities_of(next(self.predict([_raw_sentence(texts)])))
        results = map(entities_of, self.predict(map(_raw_sentence, texts)))
        return results if isinstance(texts, Iterator) else list(results)

    def tag(self, sentences: Iterable[Sequence[str]], scheme: str = "BIO", document: bool = False) -> list[list[str]]:
        """One tag for each word of sentences that are already split. With `document`, they are each other's context."""
        output = WORD_LABELS if self.settings.scheme is WORD_LABELS else scheme_named(scheme)
        given = (Sentence(_checked_words(words), document=0 if document else None) for words in sentences)
        return [output.encode(found.spans, len(found.words)) for found in self.predict(given)]

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Each sentence with the model's spans and scores. One that came as text is cut by the model's splitter."""
        split = map(self._split, sentences)
        for chunk in chunks(documents(map(self._matcher, split) if self._matcher else split), _CHUNK_WORDS):
            yield from self._predict_chunk(chunk)

    def passages(self, sentence: Sentence) -> list[Sentence]:
        """The words of a text, in the parts that the model would tag apart."""
        split = self._split(sentence)
        bounds = pairwise(self._bounds(split))
        return [Sentence(split.words[start:end], document=sentence.document) for start, end in bounds if start < end]

    def emissions(self, sentences: Iterable[Sentence]) -> Iterator[NDArray[np.float32]]:
        """For each sentence, the network's scores (W, T) for its words as they are. Rules play no part."""
        for chunk in chunks(documents(sentences), _CHUNK_WORDS):
            scores = self._emissions([[sentence.words for sentence in document] for document in chunk])
            yield from np.split(scores, list(accumulate(len(one.words) for one in chain.from_iterable(chunk)))[:-1])

    def _split(self, sentence: Sentence) -> Sentence:
        if not sentence.from_text or (text := sentence.text) is None:
            return sentence
        offsets = self.settings.splitter.split(text)
        return sentence._replace(words=[text[start:end] for start, end in offsets], offsets=offsets)

    def _predict_chunk(self, chunk: list[Document]) -> Iterator[Sentence]:
        cut = [[(sentence, self._bounds(sentence)) for sentence in document] for document in chunk]
        texts = [[one.words[start:end] for one, own in document for start, end in pairwise(own)] for document in cut]
        emissions, first = self._emissions(texts), 0
        for sentence in chain.from_iterable(chunk) if self._matcher else ():
            for span in sentence.spans:
                self._decoder.reserve(emissions[first:], span)
            first += len(sentence.words)
        # A passage's windows are merged before it is decoded, so a span may cross them.
        decoded = iter(self._decoder(emissions, [len(passage) for text in texts for passage in text]))
        for sentence, own in chain.from_iterable(cut):
            spans, scores = next(decoded)
            for offset in own[1:-1]:
                more, their_scores = next(decoded)
                spans += [Span(start + offset, end + offset, label) for start, end, label in more]
                scores += their_scores
            if self._matcher and sentence.spans:
                spans, scores = self._with_matches(sentence.spans, spans, scores)
            yield sentence._replace(spans=spans, scores=scores, tags=None)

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

    def _emissions(self, texts: Sequence[Sequence[Sequence[str]]]) -> NDArray[np.float32]:
        """The scores (W, T) of all the words, in order. With context, the passages of a text see each other."""
        encoder = self._backend.encoder
        windows = encoder.windows(texts if self.settings.context else [[one] for text in texts for one in text])
        emissions = np.empty((sum(window.word_count for window in windows), len(self.settings.tags)), dtype=np.float32)
        rows = encoder.rows(windows, self._backend.row_pieces)
        # In some encoders, such as those with convolutions, padding changes the scores of the words beside it.
        for numbers in plan_batches(list(map(row_length, rows)), self._backend.batch_pieces, padding=encoder.packs):
            batch = [rows[number] for number in numbers]
            words = [np.arange(window.word_count) + window.first_word for row in batch for window in row]
            emissions[np.concatenate(words)] = self._backend.emissions(batch)
        if not np.isfinite(emissions).all():
            raise TaggerError("The model's scores are not finite. Its weights are damaged, or its training diverged.")
        return emissions


def _raw_sentence(text: Any) -> Sentence:
    if not isinstance(text, str):
        raise TaggerError(f"Expected a text, not {quote(text)}. For lists of words, use .tag().")
    return Sentence((), text=text, from_text=True)


def _checked_words(words: Any) -> list[str]:
    listed: list[Any] = list(words) if isinstance(words, Iterable) and not isinstance(words, str | Mapping) else [None]
    if not all(isinstance(word, str) for word in listed):
        raise TaggerError(f'.tag() takes lists of words, such as [["Mira", "left"]], not {quote(words)}.')
    return listed
