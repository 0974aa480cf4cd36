"""Text in, entities out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, overload

from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.entities import Entities, entities_of, labellings_of
from hf_tagger.inference.given import given_sentence, split_sentence
from hf_tagger.inference.predictor import Predictor
from hf_tagger.modeling.settings import Rule

MOST_LABELLINGS = 100


class Pipeline(Predictor):
    """What `hf_tagger.pipeline` returns: it takes and gives plain Python values."""

    def with_rules(self, rules: Sequence[Rule]) -> "Pipeline":
        return Pipeline(self._backend, [*rules, *self._added], self._layer, self._threshold) if rules else self

    def layer(self, name: str) -> "Pipeline":
        """The pipeline of one of the model's tasks. It shares this one's network."""
        return Pipeline(self._backend, self._added, name, self._threshold)

    def with_threshold(self, threshold: float) -> "Pipeline":
        """One that leaves out the spans with a lower score. It shares this one's network."""
        return Pipeline(self._backend, self._added, self._layer, threshold)

    @overload
    def __call__(self, texts: str | Mapping[str, Any]) -> Entities: ...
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
            return self._each(texts, inputs, lambda found: {self.layer_name: entities_of(found)})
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
