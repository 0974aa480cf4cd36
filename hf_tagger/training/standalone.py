"""The model and the collator for a training loop of one's own.

Every tensor has one row a sentence, so that Trainer and Accelerate may split, pad and gather batches as they like.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from hf_tagger.corpus.schemes import BIO, WORD_LABELS
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.corpus.tags import OUTSIDE
from hf_tagger.decoding import compiled
from hf_tagger.encoding.encoder import IGNORED
from hf_tagger.errors import TaggerError, quote
from hf_tagger.modeling.base import TRAINER_SWITCHES
from hf_tagger.modeling.decoders import decoder_named
from hf_tagger.modeling.families import longest_input
from hf_tagger.modeling.folder import load_tagger
from hf_tagger.modeling.location import is_composed, model_name, read_config
from hf_tagger.modeling.settings import Settings
from hf_tagger.modeling.starting import known_head, labels_of, new_network, pass_on
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training.output import write_output
from hf_tagger.training.slots import decoder_options

_PIECES = ("input_ids", "positions", "segments")


class Model(nn.Module):
    accepts_loss_kwargs = True

    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger, self.config, self.tags = tagger, tagger.config, list(tagger.settings.tags)

    @classmethod
    def from_encoder(
        cls, encoder: str | os.PathLike[str], labels: Iterable[str], *, task: str = "spans", decoder: str = "crf"
    ) -> "Model":
        """A model to train. `labels` are types such as "PER", which get BIO tags, or with `task="words"` the tags."""
        name, scheme, labels = model_name(encoder), WORD_LABELS if task == "words" else BIO, set(labels)
        if task not in ("spans", "words") or not decoder_named(decoder).reads_scores:
            raise TaggerError("The task is spans or words, and the decoder is one of crf, softmax, semi-crf.")
        _refuse_composed(name)
        if scheme is BIO:
            labels = {label[2:] if label.startswith(("B-", "I-")) else label for label in labels - {OUTSIDE}}
        known = known_head(name, scheme)
        tags = scheme.tag_set(labels | labels_of(known) if known else labels)
        network, tokenizer = new_network(name, tags)
        kept: dict[str, Any] = {"splitter": known.settings.splitter, "rules": known.settings.rules} if known else {}
        window = min(longest_input(network), 512)
        tagger = Tagger(
            network,
            tokenizer,
            Settings(tags, scheme, window, decoder, decoder_options=decoder_options(decoder, {}), **kept),
        )
        if known:
            pass_on(known, tagger.heads[""])
        return cls(tagger).train()

    @classmethod
    def from_pretrained(cls, model: str | os.PathLike[str]) -> "Model":
        _refuse_composed(name := model_name(model))
        return cls(cast(Tagger, load_tagger(name))).eval()

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `pipeline()` and the commands take, in place of any model that is there."""
        write_output(Path(folder).expanduser(), self.tagger)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.tagger, name) if name.startswith(TRAINER_SWITCHES) else super().__getattr__(name)

    def forward(
        self,
        input_ids: Tensor,
        positions: Tensor,
        segments: Tensor,
        owners: Tensor,
        shares: Tensor,
        continues: Tensor,
        mask: Tensor,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> dict[str, Tensor]:
        """The words' `logits` (B, W, T), and with labels the `loss` a word. It takes the batches of `Collator`."""
        if self.training and self.tagger.settings.calibration:  # Both were fitted to the weights as they were.
            self.tagger.settings = replace(self.tagger.settings, span_bias=0.0, calibration=None)
        scores = self.tagger.piece_scores(*(part.flatten(0, 1) for part in (input_ids, positions, segments)))
        rank = mask.cumsum(1) * mask
        first, last = rank == 1, mask & (rank == mask.sum(1, keepdim=True))
        by_sentence = scores.reshape(len(mask), -1, scores.shape[2])
        return self.tagger.from_scores(
            by_sentence, owners, shares, mask, first, first, last, labels, continues, None, num_items_in_batch
        )

    def decode(self, logits: Any, mask: Any) -> list[list[str]]:
        """The best legal tags of each sentence. Both arguments may be tensors or arrays."""
        words = _array(mask).astype(bool)
        settings, decoder, scores = self.tagger.settings, self.tagger.decoder, _array(logits)[words]
        if decoder.states != decoder.tags:
            scores = np.take(scores, list(map(self.tags.index, decoder.states)), axis=1)
        transitions = decoder.transitions().favouring_spans(settings.span_bias, decoder.states, settings.scheme)
        arrays = transitions.chain(scores, words.sum(1))
        paths = np.split(compiled.best_paths(*arrays), arrays[2][1:-1])
        return [[decoder.states[state] for state in path] for path in paths]

    def tag_names(self, labels: Any) -> list[list[str]]:
        """The tags that a batch's `labels` stand for, without the padding."""
        return [[self.tags[tag] for tag in row if tag >= 0] for row in labels.tolist()]


class Collator:
    """Takes sentences of `read_corpus`, or records with `tokens` and, to train on, `tags` among the model's."""

    def __init__(self, model: Model) -> None:
        self._encoder, self._scheme = model.tagger.encoder, model.tagger.settings.scheme
        self._ids = {tag: index for index, tag in enumerate(model.tags)}

    def __call__(self, examples: Sequence[Sentence | Mapping[str, Any]]) -> dict[str, Tensor]:
        """For B sentences of up to W words, each in up to N windows of L pieces:

        input_ids, positions, segments   (B, N, L)
        owners, shares, continues        (B, N × L)  as in `Encoder.collate`, with words counted through the sentence
        mask, labels                     (B, W)
        """
        words, labels = zip(*map(self._read, examples), strict=True)
        cut = [self._encoder.windows([[own]], [[0] * len(own)]) for own in words]
        flat = self._encoder.collate([[window] for windows in cut for window in windows])
        first = np.array([window.first_word for windows in cut for window in windows] or [0])[:, None]
        flat["owners"] += first
        flat["continues"] += first * (flat["continues"] > 0)
        shape = len(cut), max(*map(len, cut), 1), flat["input_ids"].shape[1]
        places = [index * shape[1] + number for index, windows in enumerate(cut) for number in range(len(windows))]
        batch = {}
        for name in (*_PIECES, "owners", "shares", "continues"):
            padding = self._encoder.vocabulary.pad if name == "input_ids" else 0
            spread = np.full((shape[0] * shape[1], shape[2]), padding, flat[name].dtype)
            spread[places] = flat[name][: len(places)]
            batch[name] = torch.from_numpy(spread.reshape(shape if name in _PIECES else (shape[0], -1)))
        batch["mask"] = torch.arange(max(*map(len, words), 1)) < torch.tensor(list(map(len, words)))[:, None]
        if None not in labels:
            batch["labels"] = torch.full(batch["mask"].shape, IGNORED)
            batch["labels"][batch["mask"]] = torch.tensor([tag for own in labels for tag in own], dtype=torch.long)
        return batch

    def _read(self, example: Sentence | Mapping[str, Any]) -> tuple[Sequence[str], list[int] | None]:
        tags: list[str] | None
        if isinstance(example, Sentence):
            if example.complete is not None or example.unknown_words():
                raise TaggerError(f"{example.place()} is partly labelled, which only hf_tagger.train can learn from.")
            words, tags = example.words, self._scheme.encode(without_overlaps(example.spans), len(example.words))
        elif "tokens" in example:
            words, tags = example["tokens"], example.get("tags")
            if tags is None and (other := [key for key in example if key.endswith(("_tags", "labels"))]):
                raise TaggerError(
                    f"A record has {quote(other[0])} and no `tags`. Read the data with hf_tagger.read_corpus."
                )
        else:
            raise TaggerError("A record needs `tokens`. With Trainer, set remove_unused_columns=False.")
        if tags is None:
            return words, None
        if len(tags) != len(words):
            raise TaggerError(f"The sentence {quote(words)} has {len(words)} tokens and {len(tags)} tags.")
        if unknown := [tag for tag in tags if tag not in self._ids]:
            raise TaggerError(f"{quote(unknown[0])} is not one of the model's tags, {quote(list(self._ids))}.")
        for before, after in zip([None, *tags], [*tags, None], strict=True):
            if not self._scheme.allows(before, after):  # Its path would cost a billion, and swamp the batch.
                raise TaggerError(
                    f"In {quote(words)}, {after} cannot follow {before or 'the start'} in {self._scheme.name}. "
                    "hf_tagger.read_corpus converts and repairs tags."
                )
        return words, [self._ids[tag] for tag in tags]


def _refuse_composed(name: str) -> None:
    if is_composed(read_config(name)):
        raise TaggerError(f"{name} is a composed tagger, which only hf_tagger.train can train.")


def _array(values: Any) -> Any:
    return values.detach().float().cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)
