"""Our scores as an `evaluate.Metric`."""

from typing import Any

import datasets
import evaluate

from hf_tagger.scoring.scores import MEASURES
from hf_tagger.scoring.systems import score


class Metric(evaluate.Metric):
    """Takes `predictions` and `references` as lists of tags, one list a sentence. It needs no network."""

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Precision, recall and F1 of spans in any tag scheme, and the accuracy of tags.",
            citation="",
            inputs_description="`compute` also takes `mode` and `scheme`, as `hf_tagger.score` does.",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> dict[str, Any]:
        scores = score(references, predictions, **options)
        return {name: scores[name] for name in (*MEASURES, "accuracy", "per_type")}
