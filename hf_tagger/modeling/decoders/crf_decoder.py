"""The CRF as a tagger's decoder."""

from collections.abc import Sequence

from torch import Tensor, nn

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.decoding.decoder import Transitions
from hf_tagger.modeling.decoders.crf import CRF
from hf_tagger.modeling.decoders.partition import path_loss
from hf_tagger.modeling.decoders.softmax import TEMPERATURE, SoftmaxDecoder

WORD_LOSS_WEIGHT = 0.5
"""On the CRF's loss alone, emissions come to lean on the transitions and are poor without them."""


class CrfDecoder(SoftmaxDecoder):
    def __init__(self, tags: Sequence[str], scheme: Scheme | None) -> None:
        super().__init__(tags, scheme)
        self.crf = CRF(len(tags), batch_first=True)
        self.crf.constrain(tags, scheme)
        for parameter in self.crf.parameters():
            nn.init.zeros_(parameter)

    def forward(self, emissions: Tensor, labels: Tensor, *flags: Tensor) -> Tensor:
        word_loss = super().forward(emissions, labels, *flags)
        if self.tag_weights is not None:
            # A path's loss is no sum over words. Training under this handicap has the optimum that weighting has:
            # once it is gone, each tag's odds are multiplied by its weight.
            emissions = emissions - self.tag_weights.log()
        return WORD_LOSS_WEIGHT * word_loss - self.crf.log_likelihoods(emissions, labels, *flags).sum()

    def imitation_loss(self, emissions: Tensor, targets: Tensor, *flags: Tensor) -> Tensor:
        """The cross-entropy of whole paths, but for the transitions' part: those are the teacher's, and stay fixed."""
        steps, softened = [scores / TEMPERATURE for scores in self.crf.legal_scores()], emissions / TEMPERATURE
        paths = path_loss(softened, steps, flags, None).sum() - (targets * softened).sum()
        return WORD_LOSS_WEIGHT * super().imitation_loss(emissions, targets) + TEMPERATURE**2 * paths

    def transitions(self) -> Transitions:
        return self.crf.legal_arrays()
