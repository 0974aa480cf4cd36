"""A recurrent layer over padded rows, which is exact under padding and can be exported."""

import torch
from torch import Tensor, nn

_CELLS = {"lstm": (nn.LSTM, (0, 3, 1, 2)), "gru": (nn.GRU, (1, 0, 2))}
"""With the order in which ONNX wants torch's gates."""


class Recurrent(nn.Module):
    """Reads in one direction. Rows are turned round by hand, as torch's packed sequences miss its fast CPU kernel."""

    def __init__(self, inputs: int, size: int, cell: str = "lstm", backward: bool = False) -> None:
        super().__init__()
        self.cell, self.backward = cell, backward
        self.layer = _CELLS[cell][0](inputs, size, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """(R, V, size), from vectors (R, V, inputs) whose rows have their padding last."""
        if not self.backward:
            return self._run(vectors)
        order = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)).clamp(min=0)
        return picked(self._run(picked(vectors, order)), order)

    def _run(self, vectors: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            return self.layer(vectors)[0]
        # The tracer would unroll the layer for one length.
        size, gates = self.layer.hidden_size, _CELLS[self.cell][1]
        given, own, *biases = (
            torch.cat([weight[gate * size : (gate + 1) * size] for gate in gates])[None]
            for weight in self.layer.parameters()
        )
        found = torch.onnx.ops.symbolic(
            self.cell.upper(),
            (vectors.transpose(0, 1), given, own, torch.cat(biases, 1)),
            {"hidden_size": size} | ({"linear_before_reset": 1} if self.cell == "gru" else {}),
            dtype=vectors.dtype,
            shape=(vectors.shape[1], 1, vectors.shape[0], size),
        )
        return found.squeeze(1).transpose(0, 1)


def picked(vectors: Tensor, places: Tensor) -> Tensor:
    """The vectors (R, P, D) at each row's places (R, P)."""
    rows = torch.arange(places.shape[0], device=places.device)[:, None]
    return nn.functional.embedding(rows * vectors.shape[1] + places, vectors.flatten(0, 1))
