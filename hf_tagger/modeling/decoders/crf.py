"""A linear-chain conditional random field."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
import torchcrf
from torch import Tensor

from hf_tagger.corpus.schemes import Scheme, scheme_named
from hf_tagger.decoding import chain, compiled
from hf_tagger.decoding.decoder import Transitions, constraints, marginals
from hf_tagger.decoding.nbest import n_best
from hf_tagger.encoding.encoder import IGNORED
from hf_tagger.modeling.decoders.partition import path_loss


class CRF(torchcrf.CRF):
    """pytorch-crf's layer, with its parameters and calls, plus constraints, marginals and n-best paths.

    Emissions are (length, batch, tags), or (batch, length, tags) with `batch_first`. Positions that are masked out,
    or whose tag is -100, are skipped wherever they stand. All sums are in at least fp32.
    """

    legal: Tensor

    def __init__(self, num_tags: int, batch_first: bool = False) -> None:
        super().__init__(num_tags, batch_first)
        # The last row is the start and the last column the end. It is not saved, so that weights move both ways.
        self.register_buffer("legal", torch.ones(num_tags + 1, num_tags + 1, dtype=torch.bool), persistent=False)
        self.is_constrained = False

    def constrain(self, tags: Sequence[str], scheme: Scheme | str | None = "BIO") -> "CRF":
        """Allow only the scheme's legal transitions. `tags` names each tag id, as in ["O", "B-PER", "I-PER"]."""
        if len(tags) != self.num_tags:
            raise ValueError(f"expected {self.num_tags} tag names, got {len(tags)}")
        scores = constraints(tags, scheme_named(scheme) if isinstance(scheme, str) else scheme)
        self.legal[-1, :-1], self.legal[:-1, :-1], self.legal[:-1, -1] = (
            torch.from_numpy(part == 0) for part in scores
        )
        self.is_constrained = True
        return self

    def legal_scores(self) -> tuple[Tensor, Tensor, Tensor]:
        """The start (T,), transition (T, T) and end (T,) scores, with illegal steps ruled out."""
        own = self.start_transitions, self.transitions, self.end_transitions
        # A step may also have been ruled out by a score of -inf, which would give NaN where it is multiplied by 0.
        start, between, end = (_widened(scores).clamp(min=chain.ILLEGAL) for scores in own)
        if not self.is_constrained:
            return start, between, end
        legal = self.legal.bool()  # `Module.type` casts it too.
        return (
            torch.where(legal[-1, :-1], start, chain.ILLEGAL),
            torch.where(legal[:-1, :-1], between, chain.ILLEGAL),
            torch.where(legal[:-1, -1], end, chain.ILLEGAL),
        )

    def legal_arrays(self) -> Transitions:
        return Transitions(*(np.array(part.numpy(force=True), np.float64, order="C") for part in self.legal_scores()))

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum") -> Tensor:
        """The log likelihood of the tags: for each sequence ("none"), or their "sum", "mean" or "token_mean"."""
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise ValueError(f"invalid reduction: {reduction}")
        emissions, kept = self._batch_first(emissions, mask, tags)
        rank = kept.long().cumsum(1) * kept
        first, last = rank == 1, rank == kept.sum(1, keepdim=True).clamp(min=1)
        likelihoods = self.log_likelihoods(emissions, tags if self.batch_first else tags.T, kept, first, first, last)
        if reduction == "token_mean":
            return likelihoods.sum() / kept.sum().clamp(min=1)
        return likelihoods if reduction == "none" else likelihoods.sum() if reduction == "sum" else likelihoods.mean()

    def log_likelihoods(
        self, emissions: Tensor, tags: Tensor, is_word: Tensor, is_first: Tensor, opens: Tensor, closes: Tensor
    ) -> Tensor:
        """The log likelihood (R,) of each row of emissions (R, K, T), summed over the sequences that lie in it.

        The flags (R, K) are those of `Encoder.collate`. A sequence that is part of a longer one has a free edge.
        """
        return -path_loss(_widened(emissions), self.legal_scores(), (is_word, is_first, opens, closes), tags.long())

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The best legal path of each sequence."""
        scores, transitions, bounds = self._arrays(*self._batch_first(emissions, mask))
        path = compiled.best_paths(scores, transitions, bounds).tolist()
        return [path[start:end] for start, end in pairwise(bounds.tolist())]

    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """The probability of each tag at each position, shaped like the emissions, and 0 where masked. No gradient."""
        emissions, kept = self._batch_first(emissions, mask)
        arrays = self._arrays(emissions, kept)
        result = torch.zeros_like(_widened(emissions))
        found = marginals(arrays)
        result[kept] = torch.from_numpy(found).to(result)
        return result if self.batch_first else result.transpose(0, 1)

    def nbest(self, emissions: Tensor, n: int, mask: Tensor | None = None) -> list[list[tuple[list[int], float]]]:
        """For each sequence, up to n legal paths with their log probabilities, best first."""
        scores, transitions, bounds = self._arrays(*self._batch_first(emissions, mask))
        totals = compiled.forward(scores, transitions, bounds).log_partition.tolist()
        return [
            [(path, score - total) for path, score in n_best(scores[start:end], transitions, n)]
            for (start, end), total in zip(pairwise(bounds), totals, strict=True)
        ]

    def _batch_first(self, emissions: Tensor, mask: Tensor | None, tags: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The checked emissions (B, L, T), and the positions that count (B, L)."""
        if emissions.dim() != 3 or emissions.size(2) != self.num_tags:
            raise ValueError(f"expected emissions of shape (*, *, {self.num_tags}), got {tuple(emissions.shape)}")
        for name, other in (("mask", mask), ("tags", tags)):
            if other is not None and other.shape != emissions.shape[:2]:
                raise ValueError(f"expected {name} of shape {tuple(emissions.shape[:2])}, got {tuple(other.shape)}")
        kept = emissions.new_ones(emissions.shape[:2], dtype=torch.bool) if mask is None else mask.bool()
        kept = kept if tags is None else kept & (tags != IGNORED)
        return (emissions, kept) if self.batch_first else (emissions.transpose(0, 1), kept.T)

    def _arrays(self, emissions: Tensor, kept: Tensor) -> tuple[chain.Floats, chain.Floats, chain.Integers]:
        words = kept.numpy(force=True)
        return self.legal_arrays().chain(_widened(emissions).numpy(force=True)[words], words.sum(1))


def _widened(tensor: Tensor) -> Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
