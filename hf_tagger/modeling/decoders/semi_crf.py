"""A semi-Markov CRF, whose paths are divisions of a sentence into labelled segments.

A segment's score is the sum of its words' scores for the tags that spell it, a score for its label at its length, and
one for the label before. Segments of `limit` words or more share one length score, so none is too long. That is exactly
a chain whose states say how far into which segment a word is, and whether it is the last.
"""

from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hf_tagger.corpus.schemes import BIO, WORD_LABELS, Scheme
from hf_tagger.corpus.tags import OUTSIDE
from hf_tagger.decoding.chain import ILLEGAL
from hf_tagger.decoding.decoder import Transitions
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.decoders.crf_decoder import WORD_LOSS_WEIGHT
from hf_tagger.modeling.decoders.partition import agreeing_loss
from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder

MOST_STATES = 1000


class SemiCrfDecoder(SoftmaxDecoder):
    state_tags: Tensor
    state_labels: Tensor
    depths: Tensor
    is_last: Tensor

    def __init__(self, tags: Sequence[str], scheme: Scheme | None, *, limit: Annotated[int, Field(ge=2)] = 6) -> None:
        super().__init__(tags, scheme)
        scheme = scheme or BIO
        if scheme is WORD_LABELS or scheme.only_when_touching:
            raise TaggerError(f"The semi-crf decoder needs spans in a scheme such as BIO or BIOES, not {scheme.name}.")
        self.labels = [OUTSIDE, *sorted(set(filter(None, map(scheme.label_of, tags))))]
        if (count := 2 * limit * (len(self.labels) - 1) + 1) > MOST_STATES:
            raise TaggerError(
                f"semi-crf would have {count:,} states, over the limit of {MOST_STATES:,}. Lower its limit in "
                "decoder_options, or use --decoder crf."
            )
        states = [(tags.index(OUTSIDE), 0, 0, True)]
        for label, depth, is_last in product(range(1, len(self.labels)), range(limit), (False, True)):
            prefix = ((scheme.first, scheme.single), (scheme.middle, scheme.last))[depth > 0][is_last]
            if (tag := f"{prefix}-{self.labels[label]}") in tags:
                states.append((tags.index(tag), label, depth, is_last))
        self.states = [tags[state[0]] for state in states]
        for name, values in zip(
            ("state_tags", "state_labels", "depths", "is_last"), zip(*states, strict=True), strict=True
        ):
            self.register_buffer(name, torch.tensor(values), persistent=False)
        self.lengths = nn.Parameter(torch.zeros(len(self.labels), limit))
        self.moves = nn.Parameter(torch.zeros(len(self.labels) + 1, len(self.labels) + 1))
        """From one segment's label to the next's. The last row is the start, and the last column the end."""

    def forward(self, emissions: Tensor, labels: Tensor, *flags: Tensor) -> Tensor:
        """The gold score sums over the states that spell the tags, as a window may begin anywhere in a segment."""
        paths = self._paths(self.handicapped(emissions), self.state_tags == labels[..., None], flags)
        return WORD_LOSS_WEIGHT * super().forward(emissions, labels, *flags) + paths

    def partial_loss(self, emissions: Tensor, allowed: Tensor, *flags: Tensor) -> Tensor:
        paths = self._paths(emissions, allowed[..., self.state_tags], flags)
        return WORD_LOSS_WEIGHT * super().partial_loss(emissions, allowed, *flags) + paths

    def _paths(self, emissions: Tensor, allowed: Tensor, flags: Sequence[Tensor]) -> Tensor:
        return agreeing_loss(self.state_scores(emissions, flags[0]), self._steps(), flags, allowed).sum()

    def state_scores(self, emissions: Tensor, is_word: Tensor) -> Tensor:
        return emissions.index_select(2, self.state_tags)

    def transitions(self) -> Transitions:
        return Transitions(*(np.array(part.numpy(force=True), np.float64, order="C") for part in self._steps()))

    @torch.no_grad()
    def take_after(self, earlier: SoftmaxDecoder, new: Any, old: Any) -> None:
        if isinstance(earlier, SemiCrfDecoder):
            shared = [label for label in self.labels if label in earlier.labels]
            new, old = ([*map(side.labels.index, shared), -1] for side in (self, earlier))
            self.moves[np.ix_(new, new)] = earlier.moves[np.ix_(old, old)]
            lengths = torch.arange(self.lengths.shape[1]).clamp(max=earlier.lengths.shape[1] - 1)
            self.lengths[new[:-1]] = earlier.lengths[old[:-1]][:, lengths]

    def _steps(self) -> tuple[Tensor, Tensor, Tensor]:
        labels, depths, is_last = self.state_labels, self.depths, self.is_last
        closing, begins = self.lengths[labels, depths] * is_last, depths == 0
        deeper = (depths + 1).clamp(max=self.lengths.shape[1] - 1)
        goes_on = ~is_last[:, None] & (labels[:, None] == labels) & (deeper[:, None] == depths)
        within = torch.where(goes_on, closing, ILLEGAL)
        return (
            torch.where(begins, self.moves[-1, labels] + closing, ILLEGAL),
            torch.where(is_last[:, None] & begins, self.moves[labels][:, labels] + closing, within),
            torch.where(is_last, self.moves[labels, -1], ILLEGAL),
        )
