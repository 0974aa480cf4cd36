"""Word vectors: learned, and on top of any that a file gives."""

from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from hf_tagger.encoding.features import Feature
from hf_tagger.modeling.embedders.sources import Sources, Table, Tensors
from hf_tagger.modeling.embedders.vector_files import read_vectors


class Words(nn.Module):
    """The file's vectors stay as they are, so words that training never saw stay comparable with those that it did."""

    given: Tensor | None

    def __init__(
        self, sources: Sources, *, size: PositiveInt = 100, file: str | None = None, limit: PositiveInt = 100_000
    ) -> None:
        super().__init__()
        given = None
        if file is not None and sources.is_new:
            words, vectors = read_vectors(file, limit, sources.counts(Feature("word", {})))
            self.number, size = sources.feature("word", {}, words)[0], vectors.shape[1]
            given = nn.functional.pad(torch.from_numpy(0.4 * vectors / (vectors.std() or 1)), (0, 0, 1, 0))
        elif file is not None:
            self.number, counts = sources.feature("word", {})
            given = torch.zeros(len(counts), size)
        self.register_buffer("given", given)
        self.size, self.learned = size, Table(sources, "folded", size)
        self.chosen: dict[str, Any] = {"size": size}

    def forward(self, batch: Tensors) -> Tensor:
        if self.given is None:
            return self.learned(batch)
        return self.learned(batch) + nn.functional.embedding(batch["features"][..., self.number], self.given)
