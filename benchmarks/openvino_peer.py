"""The peer for int8: OpenVINO with NNCF's static quantisation, timed bare on sorted batches that are already tokenised.

It needs `pip install openvino nncf`. Their telemetry package is kept from loading.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from hf_tagger.encoding.packing import single_rows
from hf_tagger.inference.onnx_backend import GRAPH, OnnxBackend
from hf_tagger.modeling.location import read_config

IS_INSTALLED = all(map(find_spec, ("openvino", "nncf")))


def bare_int8(export: Path, sentences: Sequence[Sequence[str]]) -> Callable[[], object]:
    """A job that runs the graph of an fp32 export, once quantised, over the sentences."""
    sys.modules["openvino_telemetry"] = None
    import nncf
    import openvino

    encoder = OnnxBackend(str(export), read_config(str(export))).encoder
    rows = single_rows(encoder.windows([[words] for words in sentences]))

    def batches(rows: Sequence, size: int) -> list[dict]:
        collated = (encoder.collate(rows[start : start + size]) for start in range(0, len(rows), size))
        return [{name: batch[name] for name in encoder.inputs} for batch in collated]

    sample, core = batches(rows[:: len(rows) // 32 + 1], 1), openvino.Core()
    model = core.read_model(export / GRAPH)
    model = nncf.quantize(model, nncf.Dataset(sample), subset_size=len(sample), model_type=nncf.ModelType.TRANSFORMER)
    compiled, work = core.compile_model(model, "CPU"), batches(rows, 32)
    return lambda: [compiled(batch) for batch in work]
