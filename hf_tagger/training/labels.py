"""From a sentence's spans to the label ids that a decoder trains on."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.corpus.tags import OUTSIDE
from hf_tagger.encoding.encoder import UNLABELLED
from hf_tagger.modeling.settings import Settings


class Labeller:
    """An id is a tag's or, for partial annotation, a later one that allows several tags: `agreeing` says which."""

    def __init__(self, settings: Settings, completes: Iterable[tuple[str, ...] | None] = ()) -> None:
        self._scheme, self._ids = settings.scheme, {tag: index for index, tag in enumerate(settings.tags)}
        own = [settings.scheme.label_of(tag) for tag in settings.tags]
        self._labels = dict.fromkeys(own)
        sets: dict[object, list[bool]] = {None: [True] * len(own)}
        for label in filter(None, self._labels if settings.scheme is not WORD_LABELS else ()):
            sets[label] = [one == label for one in own]
        for complete in sorted(one for one in completes if one is not None):
            sets[complete] = [one not in complete for one in own]
        self._sets = {key: index for index, key in enumerate(sets, len(own))}
        self._allowed = list(sets.values())

    @property
    def agreeing(self) -> NDArray[np.bool_]:
        return np.concatenate([np.eye(len(self._allowed[0]), dtype=bool), self._allowed])

    def __call__(self, sentence: Sentence) -> list[int]:
        """A student has only its teacher's tags. Other labels are left out, and other tags unlabel a sentence."""
        spans = without_overlaps([span for span in sentence.spans if span.label in self._labels])
        tags = self._scheme.encode(spans, len(sentence.words))
        ids = [self._ids.get(tag, UNLABELLED) for tag in tags]
        if sentence.complete in self._sets and sentence.complete is not None:
            outside = self._sets[sentence.complete]
            ids = [outside if tag == OUTSIDE else own for tag, own in zip(tags, ids, strict=True)]
        if len(spans) < len(sentence.spans) and (unknown := sentence.unknown_words()):
            unknown -= {word for start, end, _ in spans for word in range(start, end)}
            for word in unknown:
                ids[word] = self._sets[None]
            # A span may go on into the unknown words beside it.
            for start, end, label in spans if self._scheme is not WORD_LABELS else ():
                for word, beside in ((start, start - 1), (end - 1, end)):
                    ids[word] = self._sets[label] if beside in unknown else ids[word]
        return [UNLABELLED] * len(ids) if UNLABELLED in ids else ids
