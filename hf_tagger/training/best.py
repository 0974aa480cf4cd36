"""The best model of a run so far."""

import json
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from hf_tagger.scoring.scores import Scores, mean_over_tasks


class BestModel:
    def __init__(self, measure: str, greater_is_better: bool) -> None:
        self._measure, self._sign = measure, 1 if greater_is_better else -1
        self.scores: Scores = {}
        self.epoch = 0.0
        self.evaluated_step = -1
        self.stale = 0
        """The evaluations since the score last improved. Those of a model that finds nothing yet do not count."""
        self.weights: dict[str, Tensor] = {}
        """The trained weights. Empty if the best model is the last, which needs no copy."""

    def offer(self, model: nn.Module, scores: Scores, step: int, epoch: float, is_last: bool) -> None:
        self.evaluated_step = step
        gain = (
            self._sign * (mean_over_tasks(scores, self._measure) - mean_over_tasks(self.scores, self._measure))
            if self.scores
            else 1
        )
        self.stale = 0 if gain > 0 or not (scores["predicted"] or self.scores["predicted"]) else self.stale + 1
        # A tie goes to the later model, which matters when a tiny dev set scores 0 throughout.
        if gain < 0:
            return
        self.scores, self.epoch = scores, epoch
        self.weights.clear()
        for name, value in () if is_last else model.named_parameters():
            if value.requires_grad:
                self.weights[name] = value.detach().to("cpu", copy=True)

    def save(self, checkpoint: Path) -> None:
        save_file(self.weights, checkpoint / "best.safetensors")
        state = [self.scores, self.epoch, self.stale, self.evaluated_step]
        (checkpoint / "best.json").write_text(json.dumps(state), encoding="utf-8")

    def load(self, checkpoint: Path) -> None:
        self.weights = load_file(checkpoint / "best.safetensors")
        self.scores, self.epoch, self.stale, self.evaluated_step = json.loads((checkpoint / "best.json").read_bytes())
