"""A word's vector from its characters. Each distinct word of a batch is read once."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from hf_tagger.modeling.contexts.dilated import with_neighbours
from hf_tagger.modeling.embedders.sources import Sources, Tensors
from hf_tagger.modeling.recurrent import Recurrent, picked


def _characters(sources: Sources, size: int) -> nn.Embedding:
    return nn.Embedding(len(sources.alphabet()) + 2, size, padding_idx=0)


class CharacterCnn(nn.Module):
    """Filters three characters wide, and the largest value of each, as in Ma and Hovy 2016."""

    def __init__(self, sources: Sources, *, size: PositiveInt = 100, character_size: PositiveInt = 30) -> None:
        super().__init__()
        self.size, self.characters = size, _characters(sources, character_size)
        self.filters = nn.Linear(3 * character_size, size)

    def forward(self, batch: Tensors) -> Tensor:
        ids = batch["spellings"]  # (U, C)
        found = self.filters(with_neighbours(self.characters(ids), 1)) - 1e4 * (ids == 0)[..., None]
        return nn.functional.embedding(batch["spelled"], found.max(1).values.tanh())


class CharacterLstm(nn.Module):
    """The last state in each direction, as in Lample et al. 2016."""

    def __init__(self, sources: Sources, *, size: PositiveInt = 50, character_size: PositiveInt = 25) -> None:
        super().__init__()
        self.size, self.characters = 2 * size, _characters(sources, character_size)
        self.rightward = Recurrent(character_size, size)
        self.leftward = Recurrent(character_size, size, backward=True)

    def forward(self, batch: Tensors) -> Tensor:
        vectors, mask = self.characters(batch["spellings"]), batch["spellings"] > 0
        last = picked(self.rightward(vectors, mask), (mask.sum(1, keepdim=True) - 1).clamp(min=0))
        return nn.functional.embedding(batch["spelled"], torch.cat([last[:, 0], self.leftward(vectors, mask)[:, 0]], 1))
