"""Fine-tune Hugging Face encoders to label sequences. Each name loads its libraries when first used."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hf_tagger.components import register as register
    from hf_tagger.corpus.corpus import read_corpus as read_corpus
    from hf_tagger.corpus.writing import convert as convert
    from hf_tagger.errors import TaggerError as TaggerError
    from hf_tagger.inference.evaluation import evaluate as evaluate
    from hf_tagger.inference.exporting.export import export as export
    from hf_tagger.inference.loading import pipeline as pipeline
    from hf_tagger.labelling.auditing import audit as audit
    from hf_tagger.labelling.marking import mark as mark
    from hf_tagger.labelling.suggesting import suggest as suggest
    from hf_tagger.modeling.decoders.crf import CRF as CRF
    from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder as SoftmaxDecoder
    from hf_tagger.modeling.embedders.sources import Table as Table
    from hf_tagger.publishing.hub import push as push
    from hf_tagger.scoring.inspection import inspect as inspect
    from hf_tagger.scoring.metric import Metric as Metric
    from hf_tagger.scoring.systems import compare as compare
    from hf_tagger.scoring.systems import score as score
    from hf_tagger.training.distilling import distill as distill
    from hf_tagger.training.run import train as train
    from hf_tagger.training.standalone import Collator as Collator
    from hf_tagger.training.standalone import Model as Model

__version__ = "0.1.0"

# Left alone, the Hub libraries report usage, count each data set load, and ask the Hub to convert old checkpoints.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# ONNX Runtime would report to Microsoft, on every system.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "CRF": "modeling.decoders.crf",
    "Collator": "training.standalone",
    "Metric": "scoring.metric",
    "Model": "training.standalone",
    "SoftmaxDecoder": "modeling.decoders.softmax",
    "Table": "modeling.embedders.sources",
    "TaggerError": "errors",
    "audit": "labelling.auditing",
    "compare": "scoring.systems",
    "convert": "corpus.writing",
    "distill": "training.distilling",
    "evaluate": "inference.evaluation",
    "export": "inference.exporting.export",
    "inspect": "scoring.inspection",
    "mark": "labelling.marking",
    "pipeline": "inference.loading",
    "push": "publishing.hub",
    "read_corpus": "corpus.corpus",
    "register": "components",
    "score": "scoring.systems",
    "suggest": "labelling.suggesting",
    "train": "training.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hf_tagger' has no attribute {name!r}")
    return getattr(importlib.import_module(f"hf_tagger.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
