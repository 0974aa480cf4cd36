"""Tracing a tagger's network into an ONNX graph that takes batches of any shape."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from hf_tagger.errors import TaggerError, first_line
from hf_tagger.inference.backend import INPUTS
from hf_tagger.modeling.pretrained import quiet_transformers
from hf_tagger.modeling.tagger import Tagger

_OPSET = 20


class _Emissions(nn.Module):
    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(
        self, ids: Tensor, positions: Tensor, segments: Tensor, owners: Tensor, shares: Tensor, is_word: Tensor
    ) -> Tensor:
        return self.tagger.emissions(ids, positions, segments, owners, shares, is_word)


def trace(tagger: Tagger) -> ir.Model:
    encoder = tagger.encoder
    # No two sizes are equal and none is 1, or the tracer would take that for a rule.
    batch = encoder.collate([[window] for window in encoder.windows([[["a"] * 4], [["a"] * 3]])])
    shapes = [{0: "rows", 1: "words" if name == "is_word" else "pieces"} for name in INPUTS]
    try:
        with _quiet():
            if hasattr(tagger.network, "set_attn_implementation"):
                # The fused kind is traced with guards against NaN, which cost a pass over every attention matrix.
                tagger.network.set_attn_implementation("eager")
            program = torch.onnx.export(
                _Emissions(tagger).eval(),
                tuple(torch.from_numpy(batch[name]) for name in INPUTS),
                input_names=INPUTS,
                output_names=["emissions"],
                dynamic_shapes=shapes,
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = first_line(error.__cause__ or error)
        raise TaggerError(f"A {tagger.config.model_type} encoder cannot be turned into ONNX: {cause}") from error
    assert program is not None
    # The tracer notes the source file and line of each node, and so the exporting machine's paths.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model


@contextmanager
def _quiet() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), quiet_transformers(), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(level)
