"""From a recipe to `TrainingArguments`."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from transformers import TrainingArguments

from hf_tagger.errors import TaggerError, first_line, quote, suggest
from hf_tagger.modeling.hardware import best_device, choose_precision, is_tpu
from hf_tagger.training.checkpoints import Checkpoints
from hf_tagger.training.recipe import Recipe

_FIELDS = {entry.name: entry for entry in dataclasses.fields(TrainingArguments)}
_RENAMED = {"warmup_ratio": "warmup_steps", "evaluation_strategy": "eval_strategy", "no_cuda": "use_cpu"}
_REFUSED = {
    "push_to_hub": "Trainer would upload checkpoints and logs to a public repo. Use --push-to-hub",
    "hub_token": "it would be saved in clear in recipe.yaml. Set HF_TOKEN in the environment",
    "resume_from_checkpoint": "use --resume, which also checks that the data and the settings are the same",
    "ignore_data_skip": "a resumed run would see other batches than an unbroken one",
    "save_only_model": "a run could not be resumed from such a checkpoint",
    "auto_find_batch_size": "running out of memory already leads to smaller steps, with the same effective batch",
}
_DEFAULTS: dict[str, Any] = {
    "warmup_steps": 0.1,
    "weight_decay": 0.01,
    "eval_strategy": "epoch",
    "save_total_limit": 2,
    "ddp_broadcast_buffers": False,
    "logging_steps": 0.02,
    "report_to": "none",
    "remove_unused_columns": False,
    "logging_nan_inf_filter": False,
    "metric_for_best_model": "f1",  # which for word labels is the accuracy
}
_ABOVE_ZERO = ("per_device_train_batch_size", "gradient_accumulation_steps")


def check_trainer_settings(recipe: Recipe) -> dict[str, Any]:
    """The recipe's trainer settings, with their names and types checked."""
    checked = {}
    for key, value in recipe.trainer.items():
        if key not in _FIELDS:
            hint = suggest(_RENAMED.get(key, key), _FIELDS)
            raise TaggerError(f"trainer: {quote(key)} is not a setting of TrainingArguments.{hint}")
        if key in _REFUSED and value:
            raise TaggerError(f"trainer.{key} cannot be set: {_REFUSED[key]}.")
        checked[key] = value = _typed(key, value)
        if (key in _ABOVE_ZERO and value < 1) or (key, value) == ("max_steps", 0):
            raise TaggerError(f"trainer.{key} must be 1 or more.")
        if key == "label_smoothing_factor" and not 0 <= value <= 1:
            raise TaggerError(f"trainer.{key} must be from 0 to 1.")
        if key == "train_sampling_strategy" and value not in ("random", "sequential"):
            raise TaggerError(f"trainer.{key} is random or sequential. Rows are packed, so lengths need no grouping.")
    return checked


def _typed(key: str, value: Any) -> Any:
    kind: Any = _FIELDS[key].type
    if type(value) is int and kind in (float, float | None):
        return value
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise TaggerError(f"trainer.{key} is {quote(value)}: {error.errors()[0]['msg']}.") from None
    except (PydanticUserError, NameError):
        return value  # A type that only transformers can check.


@dataclasses.dataclass(frozen=True)
class Hardware:
    device: torch.device
    processes: int
    precision: str
    compiles: bool

    def __str__(self) -> str:
        return self.device.type + (f" ({self.processes} processes)" if self.processes > 1 else "")


@contextmanager
def _trainer_errors() -> Iterator[None]:
    try:
        yield
    except TaggerError:
        raise
    except (ValueError, TypeError, ImportError) as error:
        raise TaggerError(f"trainer: {first_line(error)}") from None


@_trainer_errors()
def hardware_of(recipe: Recipe) -> Hardware:
    """Under a launcher, this also joins the other processes."""
    given = check_trainer_settings(recipe)
    on_cpu = given.get("use_cpu", False) or best_device().type == "cpu"
    joining = {key: given[key] for key in ("ddp_backend", "ddp_timeout") if key in given}
    probe = TrainingArguments(output_dir=str(recipe.output), use_cpu=on_cpu, **joining)
    precision = choose_precision(recipe.precision, probe.device)
    if any(given.get(name) for name in ("bf16", "fp16")) or given.get(precision) is False:
        precision = next((name for name in ("bf16", "fp16") if given.get(name)), "fp32")
    if precision == "fp16" and probe.device.type == "cpu":
        raise ValueError("fp16 needs a GPU. On a CPU use bf16 or fp32")
    compiles = any(value for key, value in given.items() if key.startswith("torch_compile"))
    return Hardware(probe.device, probe.world_size, precision, compiles)


@_trainer_errors()
def training_arguments(recipe: Recipe, hardware: Hardware, per_batch: int, is_known: bool) -> TrainingArguments:
    """The recipe's trainer settings outrank all others. A known encoder is one that uses each of its weights."""
    given, device = check_trainer_settings(recipe), hardware.device
    chosen = {
        "per_device_train_batch_size": per_batch,
        "num_train_epochs": recipe.epochs,
        "learning_rate": recipe.learning_rate,
        "save_strategy": "steps" if "save_steps" in given else "no",
        "use_cpu": device.type == "cpu",
        "bf16": hardware.precision == "bf16",
        "fp16": hardware.precision == "fp16",
        "dataloader_pin_memory": device.type == "cuda",
        "optim": "adamw_torch" if is_tpu(device) else "adamw_torch_fused",
        "ddp_find_unused_parameters": not is_known,
    }
    # The best model is always kept, in memory, so it needs no checkpoints to be loaded from.
    settings = {**_DEFAULTS, **chosen, **given, "load_best_model_at_end": False}
    arguments = TrainingArguments(str(Checkpoints(recipe.output.expanduser()).folder), seed=recipe.seed, **settings)
    # DataParallel would average the losses of parts that differ in size. Several GPUs take one process each.
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments
