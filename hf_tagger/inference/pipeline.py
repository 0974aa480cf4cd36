"""Text in, entities out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.chunks import Document, chunks, documents
from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.decoding.decoder import SpanDecoder
from hf_tagger.encoding.packing import plan_batches, row_length
from hf_tagger.errors import TaggerError, first_line, quote

if TYPE_CHECKING:
    from hf_tagger.inference.torch_backend import TorchBackend

_ROW_WIDTH = 128
_CHUNK_WORDS = 10_000
"""About how many words are packed together: enough to fill the rows, and little to hold in memory."""


class Entity(TypedDict):
    entity_group: str
    word: str
    start: int
    end: int
    score: float


class Pipeline:
    def __init__(self, backend: "TorchBackend") -> None:
        self._backend, self.settings = backend, backend.settings
        self._decoder = SpanDecoder(self.settings.tags, self.settings.scheme, backend.transitions)
        self.labels = self._decoder.labels

    @overload
    def __call__(self, texts: str) -> list[Entity]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterator[str]) -> Iterator[list[Entity]]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[list[Entity]]: ...
    def __call__(self, texts: Any) -> Any:
        """The entities of a text, or a list of them for each of several texts. An iterator is streamed."""
        if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
            return _entities(next(self.predict([_raw_sentence(texts)])))
        results = map(_entities, self.predict(map(_raw_sentence, texts)))
        return results if isinstance(texts, Iterator) else list(results)

    def tag(self, sentences: Iterable[Sequence[str]], scheme: str = "BIO", document: bool = False) -> list[list[str]]:
        """One tag for each word of sentences that are already split. With `document`, they are each other's context."""
        output = WORD_LABELS if self.settings.scheme is WORD_LABELS else scheme_named(scheme)
        given = (Sentence(_checked_words(words), document=0 if document else None) for words in sentences)
        return [output.encode(found.spans, len(found.words)) for found in self.predict(given)]

    def predict(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Each sentence with the model's spans and scores. One that came as text is cut by the model's splitter."""
        for chunk in chunks(documents(map(self._split, sentences)), _CHUNK_WORDS):
            yield from self._predict_chunk(chunk)

    def _split(self, sentence: Sentence) -> Sentence:
        if not sentence.from_text or (text := sentence.text) is None:
            return sentence
        offsets = self.settings.splitter.split(text)
        return sentence._replace(words=[text[start:end] for start, end in offsets], offsets=offsets)

    def _predict_chunk(self, chunk: list[Document]) -> Iterator[Sentence]:
        cut = [[(sentence, self._passages(sentence)) for sentence in document] for document in chunk]
        texts = [[one.words[start:end] for one, own in document for start, end in pairwise(own)] for document in cut]
        passages = [passage for text in texts for passage in text]
        emissions = self._emissions(texts if self.settings.context else [[passage] for passage in passages])
        # A passage's windows are merged before it is decoded, so a span may cross them.
        decoded = iter(self._decoder(emissions, list(map(len, passages))))
        for sentence, own in chain.from_iterable(cut):
            spans, scores = next(decoded)
            for offset in own[1:-1]:
                more, their_scores = next(decoded)
                spans += [Span(start + offset, end + offset, label) for start, end, label in more]
                scores += their_scores
            yield sentence._replace(spans=spans, scores=scores, tags=None)

    def _passages(self, sentence: Sentence) -> list[int]:
        if sentence.from_text and sentence.text and sentence.offsets:
            return self.settings.splitter.passages(sentence.text, sentence.words, sentence.offsets)
        return [0, len(sentence.words)]

    def _emissions(self, texts: Sequence[Sequence[Sequence[str]]]) -> NDArray[np.float32]:
        """The scores (W, T) of all the words, in order. The passages of a text see each other."""
        encoder = self._backend.encoder
        windows = encoder.windows(texts)
        emissions = np.empty((sum(window.word_count for window in windows), len(self.settings.tags)), dtype=np.float32)
        rows = encoder.rows(windows, _ROW_WIDTH)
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


def _entities(sentence: Sentence) -> list[Entity]:
    text, spans = sentence.character_spans()
    return [
        Entity(entity_group=label, word=text[start:end], start=start, end=end, score=score)
        for (start, end, label), score in zip(spans, sentence.scores or (), strict=True)
    ]


def pipeline(model: str | os.PathLike[str], device: str | None = None, precision: str = "auto") -> Pipeline:
    """Load one of our models or a stock token classifier, from a folder or a Hub id.

    By default the device and the precision ("fp32", "bf16" or "fp16") are the fastest that the hardware has.
    """
    from hf_tagger.inference.torch_backend import TorchBackend
    from hf_tagger.modeling.folder import load_tagger
    from hf_tagger.modeling.hardware import DTYPES, best_device, choose_precision

    if precision not in ("auto", *DTYPES):
        raise TaggerError(f"The precision is auto or one of {', '.join(DTYPES)}, not {quote(precision)}.")
    tagger = load_tagger(os.path.expanduser(model))  # noqa: PTH111 - a Hub id is not a path
    try:
        tagger.to(best_device() if device is None else device)
    except (RuntimeError, AssertionError) as error:
        raise TaggerError(f"The device {quote(device)} cannot be used: {first_line(error)}") from None
    backend = TorchBackend(tagger, choose_precision(precision, next(tagger.parameters()).device))
    backend.cast_weights()
    return Pipeline(backend)
