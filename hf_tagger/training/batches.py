"""Which rows make each training step. The same rows do on any number of processes, and after a resume."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch.utils.data import Sampler

from hf_tagger.encoding.encoder import Encoder
from hf_tagger.encoding.packing import Row, plan_batches
from hf_tagger.training.storage import StoredRows

_FILLER = -1


class Examples:
    """What Trainer loads. An item is a full row or, if the encoder cannot pack, rows of like length."""

    def __init__(self, rows: StoredRows, encoder: Encoder, pieces: int, fixed_shapes: bool) -> None:
        """`pieces` is one process's part of a step."""
        self._rows, self._encoder, self._fixed_shapes = rows, encoder, fixed_shapes
        self._items = None if encoder.packs or fixed_shapes else list(plan_batches(rows.lengths.tolist(), pieces))
        self.per_batch = 1 if self._items else max(round(pieces / encoder.window), 1)

    def __len__(self) -> int:
        return len(self._items or self._rows.lengths)

    def __getitem__(self, item: int) -> list[Row]:
        return self.__getitems__([item])[0]

    def __getitems__(self, items: Sequence[int]) -> list[list[Row]]:
        real = [item for item in items if item != _FILLER]
        if self._items:
            found = [self._rows.take(self._items[item]) for item in real]
        else:
            found = [[row] for row in self._rows.take(real)]
        return found + [[]] * (len(items) - len(real))

    def collate(self, items: Sequence[Sequence[Row]]) -> dict[str, torch.Tensor]:
        shape = (len(items), self._encoder.window) if self._fixed_shapes else None
        batch = self._encoder.collate([row for rows in items for row in rows], shape)
        return {name: torch.from_numpy(array) for name, array in batch.items()}


class EpochOrder(Sampler[int]):
    """Depends on the seed and the epoch alone. Empty items fill the last batch, where Accelerate would repeat some."""

    def __init__(self, items: int, per_batch: int, drop_last: bool, seed: int | None, epoch: Callable[[], int]) -> None:
        self._items, self._seed, self._epoch = items, seed, epoch
        self._length = items - items % per_batch if drop_last else items + -items % per_batch

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[int]:
        order = np.arange(self._items)
        if self._seed is not None:
            np.random.default_rng([self._seed, self._epoch()]).shuffle(order)
        yield from map(int, order[: self._length])
        yield from [_FILLER] * (self._length - self._items)
