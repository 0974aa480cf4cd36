"""What embedders are made from: the training data the first time, and what was saved ever after."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.features import UNKNOWN, Feature
from hf_tagger.encoding.word_encoder import Lexicon

MOST_VALUES = 100_000
Tensors = Mapping[str, Tensor]
"""A batch of `WordEncoder.collate`."""


class Sources:
    def __init__(
        self, encoder: Any, pooling: str, train: Iterable[Sentence] = (), saved: Lexicon | None = None
    ) -> None:
        self.encoder, self.pooling, self._train, self._saved = encoder, pooling, train, saved
        self._features: list[Feature] = []
        self._alphabet = saved.alphabet if saved else ""
        self._checksum = 0
        self.needs: dict[str, None] = {}
        """The names of what a sentence must bring besides its words."""

    @property
    def is_new(self) -> bool:
        """Only then may an embedder read its files."""
        return self._saved is None

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self._features, self._alphabet, self._checksum)

    def alphabet(self) -> str:
        """The characters that occur twice or more, so that the vector for an unknown one is trained."""
        if self.is_new and not self._alphabet:
            counts = Counter(character for sentence in self._train for character in "".join(sentence.words))
            self._alphabet = "".join(sorted({"?", *(one for one, count in counts.items() if count > 1)} - {"\0"}))
        return self._alphabet

    def counts(self, feature: Feature) -> Counter[str]:
        counts: Counter[str] = Counter()
        for sentence in self._train:
            counts.update(values := list(feature.extract(sentence)))
            self._checksum = zlib.crc32(repr(values).encode(), self._checksum)
        return counts

    def feature(self, kind: str, options: Mapping[str, Any], values: Sequence[str] | None = None) -> tuple[int, Tensor]:
        """Its number in a batch's `features`, and how often training has each id. By default its values are those."""
        feature = self._saved.features[len(self._features)] if self._saved else Feature(kind, options, values or ())
        counts = self.counts(feature) if values is None else Counter()
        if self.is_new and values is None:
            feature.know(sorted(value for value, _ in counts.most_common(MOST_VALUES)))
        self._features.append(feature)
        return len(self._features) - 1, torch.tensor([0, *map(counts.__getitem__, feature.values)])


class Table(nn.Module):
    """A learned vector for each value of a feature."""

    forgetting: Tensor

    def __init__(self, sources: Sources, kind: str, size: int, **options: Any) -> None:
        super().__init__()
        (self.number, counts), self.size = sources.feature(kind, options), size
        self.vectors = nn.Embedding(len(counts), size)
        nn.init.normal_(self.vectors.weight, std=0.1)
        # In training a value seen once is unknown half the time, so that the model learns what to do with new ones.
        self.register_buffer("forgetting", 1 / (1 + counts), persistent=False)

    def ids(self, batch: Tensors) -> Tensor:
        ids = batch["features"][..., self.number]
        if not self.training:
            return ids
        return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.forgetting[ids], UNKNOWN)

    def forward(self, batch: Tensors) -> Tensor:
        return self.vectors(self.ids(batch))


class Tables(nn.ModuleList):
    """Several side by side."""

    @property
    def size(self) -> int:
        return sum(table.size for table in self if isinstance(table, Table))

    def forward(self, batch: Tensors) -> Tensor:
        return torch.cat([table(batch) for table in self], 2)
