"""Stacked recurrent layers."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from hf_tagger.modeling.architecture import Rate
from hf_tagger.modeling.recurrent import Recurrent


class BiLstm(nn.Module):
    """Each layer reads both ways, or with `alternate` the other way from the one below, as in Zhou and Xu 2015."""

    cell = "lstm"

    def __init__(
        self,
        inputs: int,
        *,
        size: PositiveInt = 200,
        layers: PositiveInt = 1,
        alternate: bool = False,
        dropout: Rate = 0.3,
    ) -> None:
        super().__init__()
        self.size, self.dropout = size if alternate else 2 * size, nn.Dropout(dropout)
        self.layers = nn.ModuleList(
            nn.ModuleList(
                Recurrent(self.size if height else inputs, size, self.cell, backward)
                for backward in ([height % 2 == 1] if alternate else [False, True])
            )
            for height in range(layers)
        )

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        for height, layer in enumerate(self.layers):
            given = self.dropout(vectors) if height else vectors
            found = torch.cat([direction(given, mask) for direction in layer.children()], 2)
            vectors = vectors + found if height else found  # A deep stack does not learn without the shortcut.
        return vectors


class BiGru(BiLstm):
    cell = "gru"
