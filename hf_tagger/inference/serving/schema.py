"""The requests and replies of Hugging Face's Inference API for token classification."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from hf_tagger.corpus.schemes import BIO, WORD_LABELS, Scheme
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.inference.entities import entities_of


class Parameters(BaseModel):
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] | None = Field(
        default=None,
        description="`none` gives one entry for each word of a span. All the others give the model's whole spans.",
    )
    ignore_labels: set[str] | None = None
    stride: int | None = Field(default=None, description="Has no effect, as no text is truncated.")


class Query(BaseModel):
    inputs: str | list[str]
    parameters: Parameters | None = None

    @property
    def texts(self) -> list[str]:
        return [self.inputs] if isinstance(self.inputs, str) else self.inputs

    def reply(self, found: Sequence[Sentence], scheme: Scheme) -> list[Any]:
        options = self.parameters or Parameters()
        key = "entity" if options.aggregation_strategy == "none" else "entity_group"
        ignored, replies = options.ignore_labels or (), []
        for sentence in found:
            entries: list[Any] = _words(sentence, scheme) if key == "entity" else entities_of(sentence)
            replies.append([entry for entry in entries if entry[key] not in ignored])
        return replies[0] if isinstance(self.inputs, str) else replies


class Found(BaseModel):
    entity_group: str | None = None
    entity: str | None = Field(default=None, description="In place of entity_group, without aggregation.")
    word: str
    start: int
    end: int
    score: float


class Failure(BaseModel):
    error: str


def _words(sentence: Sentence, scheme: Scheme) -> list[dict[str, Any]]:
    offsets = sentence.located()[1]
    return [
        {"entity": tag, "word": sentence.words[at], "start": offsets[at][0], "end": offsets[at][1], "score": score}
        for (start, end, label), score in zip(sentence.spans, sentence.scores or (), strict=True)
        for at, tag in enumerate(
            (scheme if scheme is WORD_LABELS else BIO).encode([(0, end - start, label)], end - start), start
        )
    ]
