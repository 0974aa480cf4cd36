"""A tagger composed of embedders, a context layer for each view, and a decoder for each task."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import combinations
from typing import Any

import torch
from torch import Tensor, nn

from hf_tagger.components import find
from hf_tagger.encoding.word_encoder import WordEncoder
from hf_tagger.modeling.architecture import Spec, options_of
from hf_tagger.modeling.base import AnyTagger, Head
from hf_tagger.modeling.contexts import CONTEXT_LAYERS
from hf_tagger.modeling.decoders import new_decoder
from hf_tagger.modeling.decoders.partition import without_autocast
from hf_tagger.modeling.embedders import EMBEDDERS, Transformer
from hf_tagger.modeling.embedders.sources import Sources, Tensors
from hf_tagger.modeling.families import can_pack
from hf_tagger.modeling.hardware import compute_dtype
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Settings

_SHARED_SIZE = 200
_FLAGS = ("is_word", "is_first", "opens", "closes")


class _View(nn.Module):
    def __init__(self, embedders: list[Any], context: Spec | None, dropout: float, is_alone: bool) -> None:
        super().__init__()
        self.embedders, self.dropout = nn.ModuleList(embedders), nn.Dropout(dropout)
        self.size = sum(embedder.size for embedder in embedders)
        self.context: Any = None
        if context:
            self.context = find("context layer", context["type"], CONTEXT_LAYERS)(self.size, **options_of(context))
            self.size = self.context.size
        self.projection = None if is_alone else nn.Linear(self.size, _SHARED_SIZE)
        self.size = self.size if is_alone else _SHARED_SIZE

    def forward(self, batch: Tensors) -> Tensor:
        parts = []
        for embedder in self.embedders:
            with nullcontext() if isinstance(embedder, Transformer) else _in_fp32(batch):
                parts.append(embedder(batch))
        with _in_fp32(batch):
            vectors = self.dropout(torch.cat(parts, 2))
            vectors = vectors if self.context is None else self.dropout(self.context(vectors, batch["is_seen"]))
            return vectors if self.projection is None else self.projection(vectors).tanh()


class ComposedTagger(AnyTagger):
    """Takes the batches of `WordEncoder.collate`."""

    encoder: WordEncoder

    def __init__(self, sources: Sources, tokenizer: Any, settings: Settings) -> None:
        super().__init__()
        architecture: Any = settings.architecture
        views: dict[str, list[Any]] = {}
        saved = []
        for spec in architecture["embedders"]:
            embedder = find("embedder", spec["type"], EMBEDDERS)(sources, **options_of(spec))
            views.setdefault(spec["view"], []).append(embedder)
            # A file is read once, and its path would tell others about this machine.
            saved.append({**spec, **getattr(embedder, "chosen", {}), **({"file": ""} if spec.get("file") else {})})
        self.tokenizer, self._agreement = tokenizer, architecture["view_agreement"]
        self.settings = replace(settings, architecture={**architecture, "embedders": saved}, needs=list(sources.needs))
        self.views = nn.ModuleList(
            _View(own, architecture["context_layer"], architecture["dropout"], len(views) == 1)
            for own in views.values()
        )
        size = sum(view.size for view in self.views if isinstance(view, _View))
        decoders = [new_decoder(own) for own in settings.by_layer().values()]
        self.decoders = nn.ModuleList(decoders)
        self.linears = nn.ModuleList(nn.Linear(size, decoder.inputs) for decoder in decoders)
        vocabulary = None if tokenizer is None else vocabulary_of(tokenizer)
        pads = sources.encoder is None or can_pack(sources.encoder)
        self.encoder = WordEncoder(
            sources.lexicon, vocabulary, settings.window, sum(one.slots or 1 for one in decoders), pads
        )
        self._pretrained = [sources.encoder]  # In a list, or torch would save it twice.

    @property
    def pretrained(self) -> Any:
        return self._pretrained[0]

    @property
    def heads(self) -> Mapping[str, Head]:
        parts: Any = zip(self.settings.by_layer().items(), self.linears, self.decoders, strict=True)
        return {name: Head(own, linear, decoder) for (name, own), linear, decoder in parts}

    def new_weights(self) -> Iterator[nn.Parameter]:
        old = set() if self.pretrained is None else set(self.pretrained.parameters())
        return (weight for weight in self.parameters() if weight not in old)

    def emissions(self, **inputs: Tensor) -> Tensor:
        vectors = torch.cat([view(inputs) for view in self.views], 2)
        with _in_fp32(inputs):
            heads = self.heads.values()
            return torch.cat([one.decoder.state_scores(one.linear(vectors), inputs["is_seen"]) for one in heads], 2)

    def forward(
        self, labels: Tensor, targets: Tensor | None = None, num_items_in_batch: Any = None, **batch: Tensor
    ) -> dict[str, Tensor]:
        """The `loss` a word and task."""
        views, flags = [view(batch) for view in self.views], [batch[name] for name in _FLAGS]
        with _in_fp32(batch):
            vectors = torch.cat(views, 2)
            heads = self.heads.values()
            losses = [
                decoder.loss(linear(vectors), own if decoder.slots else own[..., 0], targets, *flags)
                for (_, linear, decoder), own in zip(
                    heads, labels.split([one.decoder.slots or 1 for one in heads], 2), strict=True
                )
            ]
            for one, other in combinations(views, 2) if self._agreement else ():
                losses.append(self._agreement * ((one - other).square().mean(2) * batch["is_word"]).sum())
        words = (
            batch["is_word"].sum().clamp(min=1) * labels.shape[2] if num_items_in_batch is None else num_items_in_batch
        )
        return {"loss": torch.stack(losses).sum() / words}


def _in_fp32(batch: Tensors) -> AbstractContextManager[Any]:
    device = batch["is_seen"].device
    return nullcontext() if compute_dtype(device) == torch.float32 else without_autocast(device)
