"""The models that the benchmarks share. They are kept in `runs/benchmarks`: delete it to make them afresh."""

from pathlib import Path
from typing import Any

from benchmarks.measuring import run_python

STOCK_TAGGER = "dslim/bert-base-NER"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RUNS = Path("runs", "benchmarks")


def exported(model: str | Path, int8: bool, *flags: object) -> Path:
    folder = RUNS / f"{Path(model).name}-{'int8' if int8 else 'fp32'}"
    if not folder.exists():
        run_python("-m", "hf_tagger", "export", model, folder, *["--int8"] * int8, *flags)
    return folder


def stock_pipeline(model: str | Path, tuned: bool) -> Any:
    import torch
    import transformers

    from hf_tagger.modeling.hardware import DTYPES, choose_precision

    tuning = {"dtype": DTYPES[choose_precision("auto", torch.device("cpu"))], "batch_size": 32} if tuned else {}
    return transformers.pipeline(
        "token-classification", str(model), aggregation_strategy="first", device="cpu", **tuning
    )
