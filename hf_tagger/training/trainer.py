"""The Trainer subclass: packed batches, a rate for each part, span scores, and the best model kept."""

import json
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, ProgressCallback, TrainingArguments

from hf_tagger.corpus.chunks import documents
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.errors import TaggerError, first_line, quote
from hf_tagger.inference.backend import Backend
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.inference.remembering import Remembering
from hf_tagger.inference.torch_backend import TorchBackend
from hf_tagger.log import log
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.scoring.confidence import calibrate
from hf_tagger.scoring.pairing import Paired, pair_up
from hf_tagger.scoring.scores import MEASURES, Scores, score_pairs
from hf_tagger.training.balancing import asked_bias, balanced
from hf_tagger.training.batches import EpochOrder, Examples
from hf_tagger.training.best import BestModel
from hf_tagger.training.cpu import tuned_for_cpu
from hf_tagger.training.data import Data
from hf_tagger.training.freezing import add_lora
from hf_tagger.training.processes import from_all
from hf_tagger.training.progress import Progress
from hf_tagger.training.rates import split_by_rate
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.recovery import AlreadyTrained, Recovery
from hf_tagger.training.smaller_steps import SplittingTrainer

_METRICS = (*MEASURES, "accuracy")


@contextmanager
def _setting_up() -> Iterator[None]:
    try:
        yield
    except TaggerError:
        raise
    except (ValueError, ImportError, RuntimeError, OSError) as error:
        raise TaggerError(f"Training cannot start: {first_line(error)}") from error


class TaggerTrainer(SplittingTrainer):
    def __init__(
        self, tagger: AnyTagger, args: TrainingArguments, examples: Examples, data: Data, recipe: Recipe
    ) -> None:
        self._metric = str(args.metric_for_best_model).removeprefix("eval_")
        if self._metric not in _METRICS:
            raise TaggerError(
                f"trainer.metric_for_best_model is one of {', '.join(_METRICS)}, not {quote(self._metric)}."
            )
        self._biases = {
            task: asked_bias(own, tagger.heads[task], self._metric) for task, own in recipe.by_task().items()
        }
        is_given = "per_device_train_batch_size" in recipe.trainer
        self.items_a_batch = args.train_batch_size * args.world_size if is_given else examples.per_batch
        if args.dataloader_drop_last and len(examples) < self.items_a_batch:
            raise TaggerError("trainer.dataloader_drop_last would drop all the data, which is less than one batch.")
        self._merge_lora = add_lora(tagger.pretrained.base_model, recipe.lora_rank) if recipe.lora_rank else None
        with _setting_up():
            super().__init__(tagger, args, examples.collate, examples, data.dev)
        self.tagger, self.data, self.recipe, self._teacher = tagger, data, recipe, examples.teacher
        # Trainer's own smoothing would take the labels away and bypass the CRF.
        self.label_smoother = None
        for head in tagger.heads.values():
            head.decoder.label_smoothing = args.label_smoothing_factor
        self.best = BestModel(self._metric, bool(args.greater_is_better))
        self.recovery = Recovery(self, recipe.output.expanduser())
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(Progress())
        self.add_callback(self.recovery)
        self.earlier_seconds = self._began = self._evaluating = 0.0

    @property
    def seconds(self) -> float:
        """The time in the training loop without its evaluations, with that before the checkpoint that it came from."""
        return self.earlier_seconds + (self._evaluating or time.perf_counter()) - self._began

    @property
    def is_out_of_patience(self) -> bool:
        return self.recipe.patience is not None and self.best.stale >= self.recipe.patience

    @property
    def layout(self) -> dict[str, Any]:
        """What must be as it was for a checkpoint to be used, besides the recipe and the data."""
        shapes = [(name, *weight.shape) for name, weight in self.tagger.named_parameters()]
        pieces = {} if self.tagger.tokenizer is None else self.tagger.tokenizer.get_vocab()
        encoder = json.dumps([sorted(pieces.items()), shapes, self.tagger.encoder.key])
        layout = {"encoder": zlib.crc32(encoder.encode()), "teacher": self._teacher and self._teacher.digest}
        return layout | {"batch": self.items_a_batch, "processes": self.args.world_size}

    def fit(self, checkpoint: Path | None) -> None:
        """Train to the end, and evaluate there."""
        self._began = time.perf_counter()
        self.args.eval_on_start &= checkpoint is None
        try:
            with tuned_for_cpu(self.tagger, self.args), suppress(AlreadyTrained), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "`broadcast_buffers`")  # Accelerate has only the old name to pass.
                self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        except Exception:
            if self.state.global_step or checkpoint:
                raise
            # The cause is a setting or an encoder that does not fit, and the command that corrects it is a new run.
            if self.is_world_process_zero():
                self.recovery.checkpoints.close(keep=False)
            with _setting_up():
                raise
        if self.best.evaluated_step != self.state.global_step:
            self.evaluate()
        self.recovery.save_if_due()

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochOrder:
        args = self.args
        seed = args.seed if args.data_seed is None else args.data_seed
        return EpochOrder(
            len(train_dataset),
            self.items_a_batch,
            args.train_batch_size * args.world_size,
            args.dataloader_drop_last,
            None if args.train_sampling_strategy == "sequential" else seed,
            lambda: int(self.state.epoch or 0),
        )

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        self.recovery.is_asked = True

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        self.recovery.load(Path(resume_from_checkpoint))

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            split_by_rate(super().create_optimizer(model), self.tagger, self.recipe)
        return super().create_optimizer(model)

    def score(self, split: str, in_training: bool = False, backend: Remembering | None = None) -> Scores:
        """The current model's scores on "dev" or "test". Those of several tasks are under `layers`."""
        self.tagger.eval()
        backend, layers = backend or self._backend(), {}
        for name, data in self.data.by_task().items():
            if (corpus := getattr(data, split)) is None:
                continue
            if in_training:
                layers[name] = self._fitted_scores(backend, name, corpus, data.seen)
            else:
                layers[name] = score_pairs(self._tagged(backend, name, corpus, may_stop=False), data.seen)
        first = next(iter(layers.values()))
        return {**first, "layers": layers} if self.data.tasks else first

    def _fitted_scores(self, backend: Remembering, task: str, dev: Corpus, seen: set[str]) -> Scores:
        """Each evaluation fits the span bias and the calibration, so the best model needs no further pass."""

        def tagged_with(bias: float) -> Paired:
            return self._tagged(backend.with_bias(bias), task, dev, may_stop=True)

        asked, usual = self._biases[task], self.tagger.settings.span_bias  # A student starts with its teacher's.
        bias, paired = balanced(tagged_with, usual) if asked is None else (asked, tagged_with(asked))
        calibration, paired = calibrate(paired)
        return {**score_pairs(paired, seen), "span_bias": bias, "calibration": calibration}

    def _tagged(self, backend: Backend, task: str, corpus: Corpus, may_stop: bool) -> Paired:
        """Each process tags its share of the documents, so each sentence counts once."""
        tagger, units, request = Pipeline(backend, layer=task or None), list(documents(corpus)), self.recovery.request
        size = -(-len(units) // self.args.world_size)
        share = (sentence for unit in units[size * self.args.process_index :][:size] for sentence in unit)
        own = list(takewhile(lambda _: not (may_stop and request.signal), tagger.predict(share)))
        shares, signals = zip(*from_all((own, request.signal)), strict=True)
        if may_stop and any(signals):
            self.recovery.stop(max(signals), must_evaluate=True)
        predicted = replace(corpus, sentences=[sentence for share in shares for sentence in share])
        return pair_up(corpus, predicted, "conlleval", tagger.settings.unscored)

    def score_both_ways(self, split: str) -> tuple[Scores, Scores | None]:
        """Our scores and, if it can load the model, those of plain transformers."""
        backend = self._backend()
        ours = self.score(split, backend=backend)
        return ours, self.score(split, backend=backend.as_plain()) if self.tagger.is_stock else None

    def _backend(self) -> Remembering:
        return Remembering(TorchBackend(self.tagger, self.recipe.precision))

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Score the dev data, and remember the weights if they are the best so far."""
        self._evaluating = time.perf_counter()
        scores = self.score("dev", in_training=True)
        is_last = self.state.global_step >= self.state.max_steps
        self.best.offer(self.tagger, scores, self.state.global_step, self.state.epoch or 0.0, is_last)
        if self.is_out_of_patience and not is_last:
            log.info(f"Stopping early, after {self.best.stale} evaluations with no better dev score.")
            self.control.should_training_stop = True
        metrics = {f"eval_{name}": scores[name] for name in _METRICS}
        metrics |= {f"eval_{name}_f1": own["f1"] for name, own in scores.get("layers", {}).items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        self._began, self._evaluating = self._began + time.perf_counter() - self._evaluating, 0.0
        return metrics

    def restore_best(self) -> None:
        """Turn the model into the one to save: the best, balanced and calibrated, with any adapters merged in."""
        layers = self.best.scores.get("layers", {"": self.best.scores})
        for key in ("span_bias", "calibration"):
            fitted = {name: own.pop(key) for name, own in layers.items()}
            self.best.scores.pop(key, None)
            self.tagger.settings = self.tagger.settings.changed_by_layer(key, fitted)
        self.tagger.load_state_dict(self.best.weights, strict=False)
        if self._merge_lora:
            self._merge_lora()
