"""From a model's name to a pipeline on the right runtime."""

import os
from typing import Any

from hf_tagger.errors import TaggerError, first_line, quote
from hf_tagger.inference.backend import Backend
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.modeling.location import is_export, model_name, read_config
from hf_tagger.modeling.settings import Rule


def pipeline(
    model: str | os.PathLike[str],
    device: str | None = None,
    precision: str = "auto",
    *,
    rules: Any = None,
    revision: str | None = None,
    layer: str | None = None,
    threshold: float = 0,
) -> Pipeline:
    """Load one of our models, an export or a stock token classifier, from a folder or a Hub id.

    By default the device and the precision ("fp32", "bf16" or "fp16") are the fastest that the hardware has. `rules` is
    a file, or a list like the file's. They go before any that are saved with the model. `layer` chooses one
    task of a model that has several. Spans with a score under `threshold` are left out.
    """
    added, name = given_rules(rules), model_name(model, revision)
    config = read_config(name)
    if not is_export(config):
        return Pipeline(_torch_backend(name, device, precision), added, layer, threshold)
    if precision != "auto" or str(device or "cpu") != "cpu":
        raise TaggerError(f"{name} is an export, which runs on the CPU in the precision that it was made with.")
    from hf_tagger.inference.onnx_backend import OnnxBackend

    return Pipeline(OnnxBackend(name, config), added, layer, threshold)


def given_rules(source: Any) -> list[Rule]:
    if source is None:
        return []
    from hf_tagger.inference.rule_file import read_rules

    return read_rules(source)


def _torch_backend(name: str, device: str | None, precision: str) -> Backend:
    try:
        from hf_tagger.inference.torch_backend import TorchBackend
    except ModuleNotFoundError as error:
        raise TaggerError(
            f"{name} needs {error.name}, which is not installed. Only an export runs without it."
        ) from None
    from hf_tagger.modeling.folder import load_tagger
    from hf_tagger.modeling.hardware import DTYPES, best_device, choose_precision

    if precision not in ("auto", *DTYPES):
        raise TaggerError(f"The precision is auto or one of {', '.join(DTYPES)}, not {quote(precision)}.")
    tagger = load_tagger(name)
    try:
        tagger.to(best_device() if device is None else device)
    except (RuntimeError, AssertionError) as error:
        raise TaggerError(f"The device {quote(device)} cannot be used: {first_line(error)}") from None
    backend = TorchBackend(tagger, choose_precision(precision, next(tagger.parameters()).device))
    backend.freeze()
    return backend
