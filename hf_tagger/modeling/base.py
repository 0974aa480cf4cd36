"""What training, tagging and exporting need of a tagger, whether it is the default one or composed."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from torch import Tensor, nn

from hf_tagger.decoding.decoder import Transitions, side_by_side
from hf_tagger.encoding.encoder import Encoder
from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder
from hf_tagger.modeling.settings import Settings

TRAINER_SWITCHES = ("gradient_checkpointing_", "activation_checkpointing_", "get_input_embeddings")
"""Trainer turns checkpointing and NEFTune on through the model that it was given."""


class Head(NamedTuple):
    """The parts that belong to one task."""

    settings: Settings
    linear: nn.Linear
    decoder: SoftmaxDecoder


class AnyTagger(nn.Module):
    accepts_loss_kwargs = True
    """Tells Trainer to pass `num_items_in_batch`."""
    settings: Settings
    encoder: Encoder
    tokenizer: Any
    """None if it has no transformer."""

    @property
    def pretrained(self) -> Any:
        """The module of transformers, or None. Only this part runs in mixed precision."""
        raise NotImplementedError

    @property
    def heads(self) -> Mapping[str, Head]:
        """By task. A lone task's name is empty."""
        raise NotImplementedError

    def new_weights(self) -> Iterator[nn.Parameter]:
        """Those that were not pretrained."""
        raise NotImplementedError

    def emissions(self, **inputs: Tensor) -> Tensor:
        """Each word's score for each state of each task, (R, K, S), in fp32, from the encoder's `inputs`."""
        raise NotImplementedError

    @property
    def config(self) -> Any:
        return None if self.pretrained is None else self.pretrained.config

    @property
    def is_stock(self) -> bool:
        """Whether plain transformers can stand in for it, but for the CRF."""
        return False

    @property
    def decoding(self) -> Settings:
        """The settings with a tag for each of the emissions' states, which is how tagging sees it."""
        return self.settings.changed_by_layer("tags", {name: head.decoder.states for name, head in self.heads.items()})

    def transitions(self) -> Transitions:
        return side_by_side([head.decoder.transitions() for head in self.heads.values()])

    def __getattr__(self, name: str) -> Any:
        if name.startswith(TRAINER_SWITCHES) and self.pretrained is not None:
            return getattr(self.pretrained.base_model, name)
        return super().__getattr__(name)
