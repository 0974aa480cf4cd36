"""One independent choice a word. Only the scheme's constraints tie neighbours together, when decoding."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.decoding.decoder import Transitions, constraints

TEMPERATURE = 2.0
"""In distilling, both models' scores are divided by this, which brings out what the teacher finds second best."""


class SoftmaxDecoder(nn.Module):
    tag_weights: Tensor | None
    """(T,): how much a mistake on a word with each gold tag costs."""

    def __init__(self, tags: Sequence[str], scheme: Scheme | None) -> None:
        super().__init__()
        self.tags, self.scheme = tags, scheme
        self.label_smoothing = 0.0
        self.register_buffer("tag_weights", None, persistent=False)

    def forward(self, emissions: Tensor, labels: Tensor, *flags: Tensor) -> Tensor:
        """The loss, summed over words. Emissions are (R, K, T), and `flags` are the four of `Encoder.collate`."""
        return nn.functional.cross_entropy(
            emissions.flatten(0, 1),
            labels.flatten(),
            self.tag_weights,
            reduction="sum",
            label_smoothing=self.label_smoothing,
        )

    def imitation_loss(self, emissions: Tensor, targets: Tensor, *flags: Tensor) -> Tensor:
        """The loss against a teacher's marginals (R, K, T), which are 0 on padding."""
        return -(TEMPERATURE**2) * (targets * (emissions / TEMPERATURE).log_softmax(2)).sum()

    def transitions(self) -> Transitions:
        return constraints(self.tags, self.scheme)

    def to_json(self) -> dict[str, Any]:
        """The learned values, which are saved in the config so that the weights stay those of a stock model."""
        return {name: value.tolist() for name, value in self.state_dict().items()}
