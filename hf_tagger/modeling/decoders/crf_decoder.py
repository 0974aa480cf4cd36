"""The CRF as a tagger's decoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hf_tagger.corpus.schemes import Scheme
from hf_tagger.decoding.chain import ILLEGAL
from hf_tagger.decoding.decoder import Transitions
from hf_tagger.modeling.decoders.crf import CRF
from hf_tagger.modeling.decoders.partition import agreeing_loss, path_loss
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
        return (
            WORD_LOSS_WEIGHT * word_loss - self.crf.log_likelihoods(self.handicapped(emissions), labels, *flags).sum()
        )

    def partial_loss(self, emissions: Tensor, allowed: Tensor, *flags: Tensor) -> Tensor:
        paths = agreeing_loss(emissions, self.crf.legal_scores(), flags, allowed).sum()
        return WORD_LOSS_WEIGHT * super().partial_loss(emissions, allowed, *flags) + paths

    def imitation_loss(self, emissions: Tensor, targets: Tensor, *flags: Tensor) -> Tensor:
        """The cross-entropy of whole paths, but for the transitions' part, which needs the teacher's pairs of tags."""
        steps, softened = [scores.detach() / TEMPERATURE for scores in self.crf.legal_scores()], emissions / TEMPERATURE
        paths = path_loss(softened, steps, flags, None).sum() - (targets * softened).sum()
        return WORD_LOSS_WEIGHT * super().imitation_loss(emissions, targets) + TEMPERATURE**2 * paths

    def transitions(self) -> Transitions:
        return self.crf.legal_arrays()

    def take_after(self, earlier: SoftmaxDecoder, new: Any, old: Any) -> None:
        if isinstance(earlier, CrfDecoder):
            self.take_transitions(earlier.transitions(), new, old)

    @torch.no_grad()
    def take_transitions(self, transitions: Transitions, new: Any, old: Any) -> None:
        """The tags `new` get the scores that the tags `old` have there. Our own constraints stay."""
        start, between, end = (torch.from_numpy(np.where(part > ILLEGAL, part, 0)).float() for part in transitions)
        self.crf.start_transitions[new], self.crf.end_transitions[new] = start[old], end[old]
        self.crf.transitions[np.ix_(new, new)] = between[np.ix_(old, old)]
