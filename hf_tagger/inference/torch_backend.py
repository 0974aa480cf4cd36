"""Running a tagger's network in torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.hardware import DTYPES, autocast, is_out_of_memory, is_tpu
from hf_tagger.modeling.tagger import Tagger

_INPUTS = ("input_ids", "positions", "segments", "owners", "shares", "is_word")


class TorchBackend:
    def __init__(self, tagger: Tagger, precision: str) -> None:
        self._tagger, self._precision = tagger, precision
        self._device = next(tagger.parameters()).device
        self.settings, self.encoder = tagger.settings, tagger.encoder
        self.transitions = tagger.decoder.transitions()
        # On a CPU, batches that outgrow the cache are slower.
        self.batch_pieces = 1024 if self._device.type == "cpu" else 16_384

    def cast_weights(self) -> None:
        """Make once the casts that autocast would repeat on every call. The model can then no longer be trained."""
        for module in self._tagger.network.modules():
            if isinstance(module, torch.nn.Linear):
                module.to(DTYPES[self._precision])

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        """The scores (W, T) of the rows' words, in their order there. Rows that do not fit the memory go in halves."""
        batch = self.encoder.collate(rows, self._shape(rows))
        try:
            inputs = {name: torch.from_numpy(batch[name]).to(self._device) for name in _INPUTS}
            with torch.no_grad(), autocast(self._device, self._precision):
                return self._tagger.emissions(**inputs).cpu().numpy()[batch["is_word"]]
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(rows) == 1:
                raise TaggerError(f"The model does not fit the free memory of {self._device}.") from None
        half = len(rows) // 2
        self.batch_pieces = half * row_length(rows[0])
        return np.concatenate([self.emissions(rows[:half]), self.emissions(rows[half:])])

    def _shape(self, rows: Sequence[Row]) -> tuple[int, int] | None:
        """On a TPU, sizes are rounded up to powers of two, so that there are few shapes to compile."""
        if not (is_tpu(self._device) and self.encoder.packs):
            return None
        return max(1 << (len(rows) - 1).bit_length(), 8), max(1 << (max(map(row_length, rows)) - 1).bit_length(), 128)
