"""Running a tagger's network in torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hf_tagger.encoding.packing import Row, row_length
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.modeling.hardware import DTYPES, autocast, is_out_of_memory, is_tpu


class _ReorderedLinear(torch.nn.Module):
    """Keeps its weights in the order that oneDNN reads them, which nearly halves the time for one sentence."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), TorchBackend.row_pieces)
        self.bias = bias

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._weight.to_dense(), self.bias)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(input, self._weight, self.bias, "none", [], "")


class TorchBackend:
    row_pieces = 128

    def __init__(self, tagger: AnyTagger, precision: str) -> None:
        self._tagger, self._precision = tagger, precision
        self._device = next(tagger.parameters()).device
        self.settings, self.encoder = tagger.decoding, tagger.encoder
        self.transitions = tagger.transitions()
        # On a CPU, batches that outgrow the cache are slower.
        self.batch_pieces = 1024 if self._device.type == "cpu" else 16_384

    def freeze(self) -> None:
        """Do once to the weights what every call would repeat. The model can then no longer be trained."""
        on_x86 = self._device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        # The families that we pack are also known not to read their layers' weights themselves.
        reorders = on_x86 and torch.backends.mkldnn.is_available() and self._precision == "fp32" and self.encoder.pads
        for parent in [] if self._tagger.pretrained is None else list(self._tagger.pretrained.modules()):
            for name, module in parent.named_children():
                if reorders and type(module) is torch.nn.Linear:
                    setattr(parent, name, _ReorderedLinear(module.weight, module.bias))
                elif isinstance(module, torch.nn.Linear):
                    module.to(DTYPES[self._precision])

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        """The scores (W, T) of the rows' words, in their order there. Rows that do not fit the memory go in halves."""
        half = len(rows) // 2
        try:
            if not half or len(rows) * row_length(rows[0]) <= self.batch_pieces:
                return self._in_one_pass(rows)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if not half:
                raise TaggerError(f"The model does not fit the free memory of {self._device}.") from None
            self.batch_pieces = (len(rows) - half) * row_length(rows[0])
        return np.concatenate([self.emissions(rows[:half]), self.emissions(rows[half:])])

    def _in_one_pass(self, rows: Sequence[Row]) -> NDArray[Any]:
        batch = self.encoder.collate(rows, self._shape(rows))
        inputs = {name: torch.from_numpy(batch[name]).to(self._device) for name in self.encoder.inputs}
        with torch.no_grad(), autocast(self._device, self._precision):
            return self._tagger.emissions(**inputs).cpu().numpy()[batch["is_word"]]

    def _shape(self, rows: Sequence[Row]) -> tuple[int, int] | None:
        """On a TPU, sizes are rounded up to powers of two, so that there are few shapes to compile."""
        if not (is_tpu(self._device) and self.encoder.pads):
            return None
        return max(1 << (len(rows) - 1).bit_length(), 8), max(1 << (max(map(row_length, rows)) - 1).bit_length(), 128)
