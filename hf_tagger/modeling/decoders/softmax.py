"""One independent choice a word. Only the scheme's constraints tie neighbours together, when decoding."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.decoding.decoder import Transitions, constraints
from hf_tagger.encoding.encoder import IGNORED
from hf_tagger.modeling.decoders.partition import without_autocast

TEMPERATURE = 2.0
"""In distilling, both models' scores are divided by this, which brings out what the teacher finds second best."""


class SoftmaxDecoder(nn.Module):
    """The other decoders extend this one. Their options are keyword-only parameters."""

    reads_scores = True
    """It takes a score for each tag from the head. If not, it takes `inputs` values of its own."""
    can_be_exported = True
    slots: int | None = None
    """How many labels a word has, if it is not just one."""
    agreeing: Tensor | None
    """(labels, T): the tags that each label allows, if the annotation is partial."""
    tag_weights: Tensor | None
    """(T,): how much a mistake on a word with each gold tag costs."""

    def __init__(self, tags: Sequence[str], scheme: Scheme | None) -> None:
        super().__init__()
        self.tags, self.scheme = tags, scheme
        self.inputs, self.states = len(tags), tags
        """How many values it takes for each word, and the tag that each state of its chain spells."""
        self.label_smoothing = 0.0
        self.register_buffer("tag_weights", None, persistent=False)
        self.register_buffer("agreeing", None, persistent=False)

    def loss(self, emissions: Tensor, labels: Tensor, targets: Tensor | None, *flags: Tensor) -> Tensor:
        """The whole loss in fp32. Whole sequences may lack labels, and `targets` are a teacher's marginals."""
        with without_autocast(emissions.device):
            labelled, (_, is_first, *edges) = labels >= 0, flags
            own = labelled, is_first & labelled, *edges
            if self.agreeing is None:
                loss = self(emissions, labels.masked_fill(~labelled, IGNORED), *own)
            else:
                loss = self.partial_loss(self.handicapped(emissions), self.agreeing[labels.clamp(min=0)], *own)
            return loss if targets is None else loss + self.imitation_loss(emissions, targets, *flags)

    def forward(self, emissions: Tensor, labels: Tensor, *flags: Tensor) -> Tensor:
        """The loss, summed over words. Emissions are (R, K, T), and `flags` are the four of `Encoder.collate`."""
        return nn.functional.cross_entropy(
            emissions.flatten(0, 1),
            labels.flatten(),
            self.tag_weights,
            reduction="sum",
            label_smoothing=self.label_smoothing,
        )

    def partial_loss(self, emissions: Tensor, allowed: Tensor, *flags: Tensor) -> Tensor:
        """Minus the log probability that each word has one of its allowed tags (R, K, T)."""
        return ((emissions.logsumexp(2) - emissions.masked_fill(~allowed, -1e4).logsumexp(2)) * flags[0]).sum()

    def imitation_loss(self, emissions: Tensor, targets: Tensor, *flags: Tensor) -> Tensor:
        """The loss against a teacher's marginals (R, K, T), which are 0 on padding."""
        return -(TEMPERATURE**2) * (targets * (emissions / TEMPERATURE).log_softmax(2)).sum()

    def state_scores(self, emissions: Tensor, is_word: Tensor) -> Tensor:
        """What tagging decodes under `transitions`: (R, K, S) for the S states."""
        return emissions

    def transitions(self) -> Transitions:
        return constraints(self.tags, self.scheme)

    def handicapped(self, emissions: Tensor) -> Tensor:
        """A path's loss is no sum over words, and cannot be weighted. Training under this handicap has the same
        optimum: once it is gone, each tag's odds are multiplied by its weight."""
        return emissions if self.tag_weights is None else emissions - self.tag_weights.log()

    def take_head(self, linear: nn.Linear, earlier: "SoftmaxDecoder", theirs: nn.Linear) -> bool:
        """Where either decoder reads no tags' scores: start from the other and its head, if they are just like ours."""
        if fits := (earlier.tags, repr(earlier), repr(theirs)) == (self.tags, repr(self), repr(linear)):
            linear.load_state_dict(theirs.state_dict())
            self.load_state_dict(earlier.state_dict())
        return fits

    def take_after(self, earlier: "SoftmaxDecoder", new: Any, old: Any) -> None:
        """Start from what another decoder has learned. Our tags `new` are its tags `old`."""

    def to_json(self) -> dict[str, Any]:
        """The learned values, which are saved in the config so that the weights stay those of a stock model."""
        return {name: value.tolist() for name, value in self.state_dict().items()}
