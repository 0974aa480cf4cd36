"""The span decoder: a yes or no for each pair of words and each label, so spans may nest and cross."""

from collections.abc import Iterable, Sequence

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from hf_tagger.corpus.schemes import WORD_LABELS, Scheme
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.decoding.decoder import Transitions, constraints
from hf_tagger.decoding.pairs import GAIN, KEY, LINK, MATCH_SIZE, QUERY, WIDTH, pair_log_odds
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.decoders.crf_decoder import WORD_LOSS_WEIGHT
from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder

_RARE, _GAIN = -3.0, 2.0
"""Where the log odds of a word's three roles start from, and those of a span whose words all fit it."""


class SpanPairDecoder(SoftmaxDecoder):
    """The options are the longest span, the most that start at one word, and whether it may give overlapping ones.
    Training fills in those that are left open from its data."""

    reads_scores = False
    slots: int
    judged: Tensor

    def __init__(
        self,
        tags: Sequence[str],
        scheme: Scheme | None,
        *,
        limit: PositiveInt | None = None,
        depth: PositiveInt | None = None,
        overlaps: bool | None = None,
    ) -> None:
        super().__init__(tags, scheme)
        if scheme is WORD_LABELS:
            raise TaggerError("The span decoder finds spans, and these labels are one a word. Use --decoder crf.")
        self.labels = list(dict.fromkeys(tag[2:] for tag in tags[1:]))
        self.limit, self.slots = limit or 1, 1 + (depth or 1)
        self.inputs, self.states = (
            WIDTH * len(self.labels),
            [f"I-{label}" for label in self.labels for _ in range(WIDTH)],
        )

        self.register_buffer("judged", None, persistent=False)
        self.expect([None])

    def expect(self, completes: Iterable[tuple[str, ...] | None]) -> None:
        """The sets of labels that training sentences will be complete for."""
        self._completes = [None, (), *sorted(one for one in completes if one)]
        self.judged = torch.tensor([[own is None or label in own for label in self.labels] for own in self._completes])

    def span_ids(self, sentence: Sentence) -> list[list[int]]:
        """For each word, the labels that it is complete for, and the spans that start there by length and label."""
        found = [[self._completes.index(sentence.complete)] for _ in sentence.words]
        for start, end, label in sentence.spans:
            if label != UNKNOWN:
                found[start].append((end - start - 1) * len(self.labels) + self.labels.index(label) + 1)
        for word in sentence.unknown_words():
            found[word][0] = self._completes.index(())
        return [[*own, *[0] * self.slots][: self.slots] for own in found]

    def loss(self, emissions: Tensor, labels: Tensor, targets: Tensor | None, *flags: Tensor) -> Tensor:
        """`labels` (R, K, slots) are `span_ids`. A span that is not given counts against the model only if judged."""
        labelled, sequences = labels[..., 0] >= 0, flags[1].cumsum(1)
        judged, labels = self.judged[labels[..., 0].clamp(min=0)] & labelled[..., None], labels[..., 1:]  # (R, K, Y)
        gaps = (~judged).cumsum(1).transpose(1, 2)
        is_judged = (gaps[..., None] == gaps[:, :, None]) & judged.transpose(1, 2)[..., None]
        places = torch.arange(labels.shape[1], device=labels.device)
        steps = places - places[:, None]  # (K, K), from the first word to the last
        ids = steps * len(self.labels) + torch.arange(len(self.labels), device=labels.device)[:, None, None] + 1
        is_pair = labelled[:, :, None] & labelled[:, None] & (sequences[:, :, None] == sequences[:, None])
        is_pair = (is_pair & (steps >= 0) & (steps < self.limit))[:, None]  # (R, 1, K, K)
        is_span = (ids[..., None] == labels[:, None, :, None]).any(4) & is_pair  # (R, Y, K, K)
        pairs = binary_cross_entropy_with_logits(self.log_odds(emissions), is_span.float(), reduction="none")

        goes_on = ((is_span.flip(3).cumsum(3).flip(3) > 0) & (steps > 0)).any(2)
        roles = torch.stack([is_span.any(3), is_span.any(2), goes_on], 3).transpose(1, 2)  # (R, K, Y, 3)
        words = binary_cross_entropy_with_logits(
            self._by_label(emissions)[..., :GAIN] + _RARE, roles.float(), reduction="none"
        )
        pairs, words = pairs * (is_pair & (is_judged | is_span)), words * (judged[..., None] | roles)
        return pairs.sum() + WORD_LOSS_WEIGHT * words.sum()

    def log_odds(self, emissions: Tensor) -> Tensor:
        """(R, Y, K, K), for each label, first word and last word."""
        values = self._values(emissions).transpose(1, 2)
        sums, matches = values[..., LINK].cumsum(2), values[..., QUERY] @ values[..., KEY].transpose(2, 3)
        return pair_log_odds(values[:, :, :, None], values[:, :, None], sums[:, :, None] - sums[..., None], matches)

    def state_scores(self, emissions: Tensor, is_word: Tensor) -> Tensor:
        return self._values(emissions).flatten(2)

    def transitions(self) -> Transitions:
        return constraints([], None)  # It is no chain.

    @torch.no_grad()
    def take_head(self, linear: nn.Linear, earlier: SoftmaxDecoder, theirs: nn.Linear) -> bool:
        if not isinstance(earlier, SpanPairDecoder):
            return False
        for label in set(self.labels) & set(earlier.labels):
            new, old = (WIDTH * side.labels.index(label) for side in (self, earlier))
            for ours, known in zip(linear.parameters(), theirs.parameters(), strict=True):
                ours[new : new + WIDTH] = known[old : old + WIDTH]
        return True

    def _by_label(self, emissions: Tensor) -> Tensor:
        return emissions.unflatten(2, (len(self.labels), WIDTH))

    def _values(self, emissions: Tensor) -> Tensor:
        raw = self._by_label(emissions)
        parts = (
            logsigmoid(raw[..., :GAIN] + _RARE),
            raw[..., GAIN, None] + _GAIN,
            raw[..., GAIN + 1 :] / MATCH_SIZE**0.25,
        )
        return torch.cat(parts, 3)
