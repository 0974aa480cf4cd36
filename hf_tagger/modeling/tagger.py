"""The model: a token-classification network, pooled to words, under a decoder."""

from typing import Any

import torch
from torch import Tensor, nn

from hf_tagger.encoding.encoder import Encoder
from hf_tagger.modeling.decoders import DECODERS
from hf_tagger.modeling.decoders.partition import without_autocast
from hf_tagger.modeling.families import attention_inputs, can_pack
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Settings


class Tagger(nn.Module):
    """Takes the batches of `Encoder.collate`, which states their shapes."""

    accepts_loss_kwargs = True
    """Tells Trainer to pass `num_items_in_batch`."""

    def __init__(self, network: Any, tokenizer: Any, settings: Settings) -> None:
        super().__init__()
        self.network, self.tokenizer, self.settings = network, tokenizer, settings
        self.decoder = DECODERS[settings.decoder](settings.tags, settings.scheme if settings.constrained else None)
        self.encoder = Encoder(vocabulary_of(tokenizer), settings.window, settings.pooling, can_pack(network))

    @property
    def config(self) -> Any:
        return self.network.config

    def emissions(
        self, input_ids: Tensor, positions: Tensor, segments: Tensor, owners: Tensor, shares: Tensor, is_word: Tensor
    ) -> Tensor:
        """Each word's score for each tag, (R, K, T), in fp32."""
        device = input_ids.device.type
        is_mixed = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if is_mixed else torch.float32
        logits = self.network(input_ids=input_ids, **attention_inputs(self.network, positions, segments, dtype)).logits
        # Scores are pooled, not vectors, so that the network stays exactly a stock token classifier.
        pooled = torch.where(shares[..., None] > 0, logits.float() * shares[..., None], 0)
        words = pooled.new_zeros(*is_word.shape, pooled.shape[2])
        return words.scatter_add(1, owners[..., None].expand_as(pooled), pooled)

    def forward(
        self,
        is_word: Tensor,
        is_first: Tensor,
        opens: Tensor,
        closes: Tensor,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        **pieces: Tensor,
    ) -> dict[str, Tensor]:
        """The emissions as `logits`, and with labels the `loss` a word.

        `num_items_in_batch` counts the words of all accumulated batches and processes, which keeps the gradient exact.
        """
        emissions = self.emissions(**pieces, is_word=is_word)
        if labels is None:
            return {"logits": emissions}
        with without_autocast(emissions.device):
            loss = self.decoder(emissions, labels, is_word, is_first, opens, closes)
        words = is_word.sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch
        return {"loss": loss / words, "logits": emissions}

    def __getattr__(self, name: str) -> Any:
        # Trainer switches checkpointing and NEFTune on through the model that it was given.
        if name.startswith(("gradient_checkpointing_", "activation_checkpointing_", "get_input_embeddings")):
            return getattr(self.network.base_model, name)
        return super().__getattr__(name)
