"""A pretrained encoder, pooled to words."""

import torch
from torch import Tensor, nn

from hf_tagger.corpus.inputs import PREDICATE
from hf_tagger.modeling.embedders.sources import Sources, Table, Tensors
from hf_tagger.modeling.families import attention_inputs
from hf_tagger.modeling.hardware import compute_dtype
from hf_tagger.modeling.recurrent import picked


class Transformer(nn.Module):
    """With `mix`, a learned mix of all the layers. With `predicate`, each piece is told where it is from that."""

    def __init__(self, sources: Sources, *, frozen: bool = False, mix: bool = False, predicate: bool = False) -> None:
        super().__init__()
        self.encoder, self.pooling, self.frozen = sources.encoder, sources.pooling, frozen
        self.size = self.encoder.config.hidden_size
        if frozen:
            self.encoder.requires_grad_(False)
        self.mix = nn.Parameter(torch.zeros(self.encoder.config.num_hidden_layers + 1)) if mix else None
        self.region = None
        if predicate:
            pieces = self.encoder.get_input_embeddings().weight
            self.region = Table(sources, "region", pieces.shape[1], width=0)
            # Large enough to be noticed from the first step, and too small to drown the pieces' own vectors.
            nn.init.normal_(self.region.vectors.weight, std=0.3 * float(pieces.detach().std().nan_to_num()))
            sources.needs[PREDICATE] = None

    def train(self, mode: bool = True) -> "Transformer":
        super().train(mode)
        self.encoder.train(mode and not self.frozen)
        return self

    def forward(self, batch: Tensors) -> Tensor:
        ids, words = batch["input_ids"], batch["piece_words"]
        positions = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
        inputs = attention_inputs(self.encoder, positions, batch["segments"], compute_dtype(ids.device))
        if self.region is None:
            inputs["input_ids"] = ids
        else:
            marks = picked(self.region(batch), words.clamp(min=0)) * (words >= 0)[..., None]
            inputs["inputs_embeds"] = self.encoder.get_input_embeddings()(ids) + marks
        found = self.encoder(**inputs, output_hidden_states=self.mix is not None)
        if self.mix is None:
            return self._pooled(found[0].float(), batch)
        # The layers differ in scale, which would otherwise decide the mix.
        layers = [
            nn.functional.layer_norm(self._pooled(one.float(), batch), [self.size]) for one in found.hidden_states
        ]
        return (torch.stack(layers, 3) * self.mix.softmax(0)).sum(3)

    def _pooled(self, pieces: Tensor, batch: Tensors) -> Tensor:
        starts, ends = batch["starts"], batch["ends"]
        if self.pooling != "mean":
            return picked(pieces, starts if self.pooling == "first" else ends - 1)
        sums = nn.functional.pad(pieces.cumsum(1), (0, 0, 1, 0))
        return (picked(sums, ends) - picked(sums, starts)) / (ends - starts)[..., None]
