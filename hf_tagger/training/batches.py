"""Which rows make each training step. The same rows do on any number of processes, and after a resume."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import Sampler, get_worker_info

from hf_tagger.encoding.encoder import Encoder
from hf_tagger.encoding.packing import Row, plan_batches
from hf_tagger.training.storage import StoredRows
from hf_tagger.training.teacher import Teacher

_FILLER = -1
_WIDTH_STEP = 32


class Examples:
    """What Trainer loads. An item is a full row or, if the encoder cannot pack, rows of like length."""

    def __init__(
        self,
        rows: StoredRows,
        encoder: Encoder,
        pieces: int,
        processes: int,
        fixed_shapes: bool,
        teacher: Teacher | None,
    ) -> None:
        """`pieces` are those of a batch over all the processes."""
        self._rows, self._encoder, self._fixed_shapes = rows, encoder, fixed_shapes
        self.teacher, self._items = teacher, None
        longest = math.ceil(rows.lengths.max() / _WIDTH_STEP) * _WIDTH_STEP
        self._width = encoder.window if encoder.packs else min(longest, encoder.window)
        if encoder.packs or fixed_shapes:
            self.per_batch = max(round(pieces / self._width), processes)
            self.pieces = self.per_batch * self._width
        else:
            # Rows that are equally long are mixed, or a batch would be one passage of the corpus.
            order = np.random.default_rng(0).permutation(len(rows.lengths))
            self._items = [
                order[own].tolist() for own in plan_batches(rows.lengths[order].tolist(), pieces // processes)
            ]
            self.per_batch, self.pieces = processes, pieces

    def __len__(self) -> int:
        return len(self._items or self._rows.lengths)

    def __getitem__(self, item: int) -> list[Row]:
        return self.__getitems__([item])[0]

    def __getitems__(self, items: Sequence[int]) -> list[list[Row]]:
        if get_worker_info() and hasattr(os, "setpgrp"):
            os.setpgrp()  # A signal to the run's process group would kill this loader worker before the run has saved.
        real = [item for item in items if item != _FILLER]
        if self._items:
            found = [self._rows.take(self._items[item]) for item in real]
        else:
            found = [[row] for row in self._rows.take(real)]
        return found + [[]] * (len(items) - len(real))

    def collate(self, items: Sequence[Sequence[Row]]) -> dict[str, torch.Tensor]:
        shape = (len(items), self._width) if self._fixed_shapes else None
        rows = [row for item in items for row in item]
        batch = self._encoder.collate(rows, shape)
        if self.teacher:
            batch["targets"] = self.teacher.targets(rows, batch["is_word"])
        return {name: torch.from_numpy(array) for name, array in batch.items()}


@dataclass
class EpochOrder(Sampler[int]):
    """Depends on the seed and the epoch alone. Empty items fill a batch, where Accelerate would repeat some."""

    items: int
    per_batch: int
    slots: int
    """A batch's places over all the processes, which take equal parts."""
    drop_last: bool
    seed: int | None
    epoch: Callable[[], int]

    def __len__(self) -> int:
        return (self.items + (0 if self.drop_last else self.per_batch - 1)) // self.per_batch * self.slots

    def __iter__(self) -> Iterator[int]:
        order = np.arange(self.items)
        if self.seed is not None:
            np.random.default_rng([self.seed, self.epoch()]).shuffle(order)
        for batch in range(len(self) // self.slots):
            own = order[batch * self.per_batch :][: self.per_batch].tolist()
            yield from own + [_FILLER] * (self.slots - len(own))
