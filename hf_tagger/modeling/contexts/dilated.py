"""The iterated dilated CNN of Strubell et al. 2017."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from hf_tagger.modeling.architecture import Rate


class DilatedCnn(nn.Module):
    """One block of convolutions, three words wide, is applied `iterations` times with the same weights."""

    def __init__(
        self,
        inputs: int,
        *,
        size: PositiveInt = 128,
        dilations: tuple[PositiveInt, ...] = (1, 2, 4),
        iterations: PositiveInt = 2,
        dropout: Rate = 0.1,
    ) -> None:
        super().__init__()
        self.size, self.dilations, self.iterations = size, dilations, iterations
        self.first, self.dropout, self.last = nn.Linear(inputs, size), nn.Dropout(dropout), nn.LayerNorm(size)
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in dilations)
        self.filters = nn.ModuleList(nn.Linear(3 * size, size) for _ in dilations)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        vectors, kept = self.first(vectors), mask[..., None].to(vectors.dtype)
        for _ in range(self.iterations):
            for step, norm, filters in zip(self.dilations, self.norms, self.filters, strict=True):
                vectors = vectors + self.dropout(filters(with_neighbours(norm(vectors) * kept, step)).relu())
        return self.last(vectors)


def with_neighbours(vectors: Tensor, step: int) -> Tensor:
    """Each vector between those `step` places either side. A convolution is then a product, which int8 speeds up."""
    padded = nn.functional.pad(vectors, (0, 0, step, step))
    return torch.cat([padded[:, : -2 * step], vectors, padded[:, 2 * step :]], 2)
