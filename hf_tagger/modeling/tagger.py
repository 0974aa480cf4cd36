"""The default model: a token-classification network, pooled to words, under a decoder."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.encoding.encoder import IGNORED, Encoder
from hf_tagger.modeling.base import AnyTagger, Head
from hf_tagger.modeling.decoders import new_decoder
from hf_tagger.modeling.families import attention_inputs, can_pack
from hf_tagger.modeling.hardware import compute_dtype
from hf_tagger.modeling.plain_head import EncoderWithHead, head_of
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Settings

_PIECE_LOSS_WEIGHT = 0.25


class Tagger(AnyTagger):
    """Takes the batches of `Encoder.collate`, which states their shapes."""

    inner_tags: Tensor
    """(1 + T,): for no tag and then for each, the tag of a word's later pieces."""

    def __init__(self, network: Any, tokenizer: Any, settings: Settings) -> None:
        super().__init__()
        self.network, self.tokenizer, self.settings = network, tokenizer, settings
        self.decoder = new_decoder(settings)
        self.encoder = Encoder(vocabulary_of(tokenizer), settings.window, settings.pooling, can_pack(network))
        self.register_buffer("inner_tags", torch.tensor([IGNORED, *_inner_tags(settings)]), persistent=False)

    @property
    def pretrained(self) -> Any:
        return self.network

    @property
    def heads(self) -> Mapping[str, Head]:
        return {"": Head(self.settings, head_of(self.network), self.decoder)}

    @property
    def is_stock(self) -> bool:
        return self.settings.suits_transformers and not isinstance(self.network, EncoderWithHead)

    def new_weights(self) -> Iterator[nn.Parameter]:
        return head_of(self.network).parameters()

    def emissions(self, **inputs: Tensor) -> Tensor:
        scores = self.piece_scores(inputs["input_ids"], inputs["positions"], inputs["segments"])
        is_word = inputs["is_word"]
        return self.decoder.state_scores(_pooled(scores, inputs["owners"], inputs["shares"], is_word), is_word)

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
        loss = self.decoder.loss(emissions, labels, targets, is_word, is_first, opens, closes)
        if continues is not None and self.settings.suits_transformers:
            loss = loss + _PIECE_LOSS_WEIGHT * self._later_pieces_loss(scores, labels, continues)
        words = is_word.sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch
        return {"loss": loss / words, "logits": emissions}

    def piece_scores(self, input_ids: Tensor, positions: Tensor, segments: Tensor) -> Tensor:
        inputs = attention_inputs(self.network, positions, segments, compute_dtype(input_ids.device))
        return self.network(input_ids=input_ids, **inputs).logits.float()

    def _later_pieces_loss(self, scores: Tensor, labels: Tensor, continues: Tensor) -> Tensor:
        """We never read these scores. The stock pipeline does, and would cut a name where they do not go on with it.

        Words outside spans are left alone: their many pieces teach the model that odd words are no names.
        """
        labels = labels.masked_fill(labels >= scores.shape[2], IGNORED)  # Those allow several tags.
        wanted = self.inner_tags.gather(0, labels.gather(1, (continues - 1).clamp(min=0)).clamp(min=-1).flatten() + 1)
        wanted = wanted.masked_fill(continues.flatten() == 0, IGNORED)
        return nn.functional.cross_entropy(scores.flatten(0, 1), wanted, reduction="sum")


def _inner_tags(settings: Settings) -> list[int]:
    if settings.scheme is WORD_LABELS:
        return list(range(len(settings.tags)))
    ids = {tag: index for index, tag in enumerate(settings.tags)}
    return [ids.get(f"I{tag[1:]}", IGNORED) for tag in settings.tags]


def _pooled(scores: Tensor, owners: Tensor, shares: Tensor, is_word: Tensor) -> Tensor:
    """Scores are pooled, not vectors, so that the network stays exactly a stock token classifier."""
    parts = torch.where(shares[..., None] > 0, scores * shares[..., None], 0)
    return parts.new_zeros(*is_word.shape, parts.shape[2]).scatter_add(1, owners[..., None].expand_as(parts), parts)
