"""Tracing a tagger's network into an ONNX graph that takes batches of any shape."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from itertools import cycle, islice
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from hf_tagger.errors import TaggerError, first_line
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.modeling.pretrained import quiet_transformers

_OPSET = 20


class _Emissions(nn.Module):
    def __init__(self, tagger: AnyTagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.tagger.emissions(**inputs)


def trace(tagger: AnyTagger, example: Sequence[Any]) -> ir.Model:
    """`example` has the tokens of some words."""
    encoder, words = tagger.encoder, list(islice(cycle(example), 5))
    # No size is 1, or the tracer would take that for a rule.
    batch = encoder.collate([[window] for window in encoder.windows([[words], [words[:3]]])])
    shapes = {name: dict(enumerate(axes)) for name, axes in encoder.inputs.items()}
    try:
        with _quiet():
            if hasattr(tagger.pretrained, "set_attn_implementation"):
                # The fused kind is traced with guards against NaN, which cost a pass over every attention matrix.
                tagger.pretrained.set_attn_implementation("eager")
            program = torch.onnx.export(
                _Emissions(tagger).eval(),
                kwargs={"inputs": {name: torch.from_numpy(batch[name]) for name in shapes}},
                input_names=list(shapes),
                output_names=["emissions"],
                dynamic_shapes={"inputs": shapes},
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = first_line(error.__cause__ or error)
        raise TaggerError(f"This model cannot be turned into ONNX: {cause}") from error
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
