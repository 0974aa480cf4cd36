"""The model: a token-classification network, pooled to words, under a decoder."""

from typing import Any

import torch
from torch import Tensor, nn

from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.encoding.encoder import IGNORED, Encoder
from hf_tagger.modeling.decoders import DECODERS
from hf_tagger.modeling.decoders.partition import without_autocast
from hf_tagger.modeling.families import attention_inputs, can_pack
from hf_tagger.modeling.hardware import has_autocast
from hf_tagger.modeling.plain_head import EncoderWithHead
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Settings

TRAINER_SWITCHES = ("gradient_checkpointing_", "activation_checkpointing_", "get_input_embeddings")
"""Trainer turns checkpointing and NEFTune on through the model that it was given."""
_PIECE_LOSS_WEIGHT = 0.25


class Tagger(nn.Module):
    """Takes the batches of `Encoder.collate`, which states their shapes."""

    accepts_loss_kwargs = True
    """Tells Trainer to pass `num_items_in_batch`."""
    inner_tags: Tensor
    """(1 + T,): for no tag and then for each, the tag of a word's later pieces."""

    def __init__(self, network: Any, tokenizer: Any, settings: Settings) -> None:
        super().__init__()
        self.network, self.tokenizer, self.settings = network, tokenizer, settings
        self.decoder = DECODERS[settings.decoder](settings.tags, settings.scheme if settings.constrained else None)
        self.encoder = Encoder(vocabulary_of(tokenizer), settings.window, settings.pooling, can_pack(network))
        self.register_buffer("inner_tags", torch.tensor([IGNORED, *_inner_tags(settings)]), persistent=False)

    @property
    def config(self) -> Any:
        return self.network.config

    @property
    def is_stock(self) -> bool:
        """Whether plain transformers can stand in for it, but for the CRF."""
        return self.settings.suits_transformers and not isinstance(self.network, EncoderWithHead)

    def emissions(
        self, input_ids: Tensor, positions: Tensor, segments: Tensor, owners: Tensor, shares: Tensor, is_word: Tensor
    ) -> Tensor:
        """Each word's score for each tag, (R, K, T), in fp32."""
        return _pooled(self.piece_scores(input_ids, positions, segments), owners, shares, is_word)

    def forward(
        self, input_ids: Tensor, positions: Tensor, segments: Tensor, labels: Tensor | None = None, **words: Any
    ) -> dict[str, Tensor]:
        """Trainer looks for `labels` in this signature."""
        return self.from_scores(self.piece_scores(input_ids, positions, segments), labels=labels, **words)

    def from_scores(
        self,
        scores: Tensor,
        owners: Tensor,
        shares: Tensor,
        is_word: Tensor,
        is_first: Tensor,
        opens: Tensor,
        closes: Tensor,
        labels: Tensor | None = None,
        continues: Tensor | None = None,
        targets: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> dict[str, Tensor]:
        """The emissions as `logits`, and with labels the `loss` a word. `targets` are a teacher's marginals.

        `num_items_in_batch` counts the words of all accumulated batches and processes, which keeps the gradient exact.
        """
        emissions = _pooled(scores, owners, shares, is_word)
        if labels is None:
            return {"logits": emissions}
        with without_autocast(emissions.device):
            labelled = labels >= 0
            labels = labels.masked_fill(~labelled, IGNORED)
            loss = self.decoder(emissions, labels, labelled, is_first & labelled, opens, closes)
            if continues is not None and self.settings.suits_transformers:
                loss = loss + _PIECE_LOSS_WEIGHT * self._later_pieces_loss(scores, labels, continues)
            if targets is not None:
                loss = loss + self.decoder.imitation_loss(emissions, targets, is_word, is_first, opens, closes)
        words = is_word.sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch
        return {"loss": loss / words, "logits": emissions}

    def piece_scores(self, input_ids: Tensor, positions: Tensor, segments: Tensor) -> Tensor:
        device = input_ids.device.type
        is_mixed = has_autocast(input_ids.device) and torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if is_mixed else torch.float32
        inputs = attention_inputs(self.network, positions, segments, dtype)
        return self.network(input_ids=input_ids, **inputs).logits.float()

    def _later_pieces_loss(self, scores: Tensor, labels: Tensor, continues: Tensor) -> Tensor:
        """We never read these scores. The stock pipeline does, and would cut a name where they do not go on with it.

        Words outside spans are left alone: their many pieces teach the model that odd words are no names.
        """
        wanted = self.inner_tags.gather(0, labels.gather(1, (continues - 1).clamp(min=0)).clamp(min=-1).flatten() + 1)
        wanted = wanted.masked_fill(continues.flatten() == 0, IGNORED)
        return nn.functional.cross_entropy(scores.flatten(0, 1), wanted, reduction="sum")

    def __getattr__(self, name: str) -> Any:
        if name.startswith(TRAINER_SWITCHES):
            return getattr(self.network.base_model, name)
        return super().__getattr__(name)


def _inner_tags(settings: Settings) -> list[int]:
    if settings.scheme is WORD_LABELS:
        return list(range(len(settings.tags)))
    ids = {tag: index for index, tag in enumerate(settings.tags)}
    return [ids.get(f"I{tag[1:]}", IGNORED) for tag in settings.tags]


def _pooled(scores: Tensor, owners: Tensor, shares: Tensor, is_word: Tensor) -> Tensor:
    """Scores are pooled, not vectors, so that the network stays exactly a stock token classifier."""
    parts = torch.where(shares[..., None] > 0, scores * shares[..., None], 0)
    return parts.new_zeros(*is_word.shape, parts.shape[2]).scatter_add(1, owners[..., None].expand_as(parts), parts)
