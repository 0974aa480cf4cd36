"""The recipe: every setting of a training run, typed and checked."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from hf_tagger.corpus.options import SPLITS, ReadOptions
from hf_tagger.corpus.schemes import scheme_named
from hf_tagger.errors import TaggerError, quote
from hf_tagger.modeling.architecture import Rate
from hf_tagger.training import slots

_READING = {entry.name for entry in dataclasses.fields(ReadOptions)} - {
    "split",
    "labelled",
    "predicted",
    "other_column",
}
_BY_TASK = {*SPLITS, "merge", *_READING, "decoder", "decoder_options", "unscored", "class_weights", "span_bias"}


SOURCES = (*SPLITS, "unlabelled", "rules")
"""The settings that name a file, or in Python hold its content."""


class Recipe(BaseModel):
    """Settings left at None are chosen from the data, the encoder and the hardware. `docs/training.md` says how."""

    model_config = ConfigDict(extra="forbid", protected_namespaces=(), allow_inf_nan=False)

    train: Any = None
    merge: list[dict[str, Any]] = []
    dev: Any = None
    test: Any = None
    unlabelled: Any = None
    rules: Any = None
    output: Path = Path("runs/model")

    format: str | None = None
    column: str | int | None = None
    word_column: str | int | None = None
    scheme: str | None = None
    task: Literal["spans", "words"] | None = None
    labels: list[str] | str | None = None
    encoding: str | None = None
    types: list[str] | str | None = None
    unknown: str | None = None
    repair: Literal["conlleval", "discard", "refuse"] = "conlleval"

    model: str | None = None
    layers: PositiveInt | Annotated[float, Field(gt=0, lt=1)] | None = None
    teacher: str | None = None
    embedders: Annotated[list[dict[str, Any]], Field(min_length=1)] | None = None
    context_layer: dict[str, Any] | None = None
    decoder: str | None = None
    decoder_options: dict[str, Any] = {}
    dropout: Rate | None = None
    view_agreement: float = Field(default=0, ge=0)
    tasks: dict[str, dict[str, Any]] = {}
    unscored: list[str] = []
    pooling: Literal["first", "last", "mean"] = "first"
    model_scheme: str = "BIO"
    window: int | None = Field(default=None, ge=8, lt=2**15)
    context: bool | None = None

    schedule: Literal["full", "fast", "short"] = "full"
    epochs: float | None = Field(default=None, gt=0)
    batch_pieces: int | None = Field(default=None, gt=0)
    learning_rate: float | None = Field(default=None, ge=0)
    layer_decay: float = Field(default=0.3, gt=0, le=1)
    head_learning_rate: float = Field(default=1e-3, ge=0)
    crf_learning_rate: float = Field(default=1e-2, ge=0)
    train_embeddings: bool = False
    frozen_layers: NonNegativeInt | Annotated[float, Field(gt=0, lt=1)] = 0
    lora_rank: int | None = Field(default=None, gt=0)
    class_weights: dict[str, PositiveFloat] = {}
    span_bias: float | None = Field(default=None, ge=-20, le=20)
    patience: int | None = Field(default=None, gt=0)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    seed: int = Field(default=42, ge=0, lt=2**32)
    trainer: dict[str, Any] = {}
    """Any setting of `transformers.TrainingArguments`."""

    @field_validator("scheme", "model_scheme")
    @classmethod
    def _known_scheme(cls, name: str | None) -> str | None:
        return name and scheme_named(name).name

    @field_validator("model", "teacher", mode="before")
    @classmethod
    def _model_name(cls, model: Any) -> Any:
        return os.path.expanduser(model) if isinstance(model, str | os.PathLike) else model  # noqa: PTH111

    @field_validator("output", mode="before")
    @classmethod
    def _named_folder(cls, output: Any) -> Any:
        if output == "":
            raise ValueError("a folder needs a name")
        return output

    @field_validator("frozen_layers", "lora_rank")
    @classmethod
    def _embeddings_frozen(cls, value: float | None, info: ValidationInfo) -> float | None:
        if value and info.data.get("train_embeddings"):
            raise ValueError("this freezes the embeddings, so it cannot go with train_embeddings")
        return value

    @field_validator("embedders", "context_layer", mode="before")
    @classmethod
    def _components(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None or given == "none":
            return None
        if info.field_name == "context_layer":
            return slots.context_layer(given)
        return slots.embedders(given)

    @field_validator("decoder")
    @classmethod
    def _known_decoder(cls, name: str | None) -> str | None:
        slots.decoder_options(name or "crf", {})
        return name

    @field_validator("decoder_options")
    @classmethod
    def _decoder_options(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return (
            slots.decoder_options(info.data["decoder"] or "crf", given) if given and "decoder" in info.data else given
        )

    @field_validator("trainer")
    @classmethod
    def _strategies(cls, given: dict[str, Any]) -> dict[str, Any]:
        """YAML reads `no` as false."""
        return {key: "no" if key.endswith("_strategy") and value is False else value for key, value in given.items()}

    @field_validator("merge", mode="before")
    @classmethod
    def _merged(cls, given: Any) -> Any:
        return _corpora(given)

    @field_validator("tasks", mode="before")
    @classmethod
    def _tasks(cls, given: Any, info: ValidationInfo) -> Any:
        """A task that is only a column may be written as that."""
        if not isinstance(given, Mapping) or len(given) == 1:
            raise ValueError("name two or more, as in {pos: 2, chunks: 3}")
        tasks = {str(name): own if isinstance(own, Mapping) else {"column": own} for name, own in given.items()}
        if unknown := [key for own in tasks.values() for key in own if key not in _BY_TASK]:
            raise ValueError(f"a task has no setting {quote(unknown[0])}, only {', '.join(sorted(_BY_TASK))}")
        if "" in tasks:
            raise ValueError("each task needs a name")
        if tasks and info.data.get("merge"):
            raise ValueError("put `merge` under the task that its labels belong to")
        return {
            name: {**own, "merge": _corpora(own["merge"])} if "merge" in own else own for name, own in tasks.items()
        }

    def by_task(self) -> dict[str, "Recipe"]:
        """Each task's recipe as if it were the only one. A lone task's name is empty."""
        found = {}
        for name, own in self.tasks.items():
            dropped = (*SPLITS, "column") * ("train" in own) + ("decoder_options",) * ("decoder" in own)
            shared = {key: value for key, value in self if key not in ("tasks", "class_weights", *dropped)}
            found[name] = validated({**shared, **own}, lambda _, name=name: f"tasks: {name}: ")
        return found or {"": self}

    def merged(self) -> list["Recipe"]:
        """How each further corpus is read."""
        return [validated(own, lambda _: "merge: ") for own in self.merge]

    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in _READING})


def _corpora(given: Any) -> list[Any]:
    """A corpus that needs no options may be written as its name."""
    listed = given if isinstance(given, list | tuple) else [given]
    corpora = [own if isinstance(own, Mapping) else {"train": own} for own in listed]
    if any("train" not in own or not own.keys() <= {"train", *_READING} for own in corpora):
        raise ValueError(f"each is data, or has it as `train` with any of {', '.join(sorted(_READING))}")
    return corpora


def validated(settings: Mapping[str, Any], where: Callable[..., str]) -> Recipe:
    try:
        return Recipe(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key, cause = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise TaggerError(f"{where(key)}{key} is {quote(problem['input'])}: {cause}.") from None


def mapped_sources(values: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """The settings that name files, or hold settings that do, with each such name changed."""

    def inside(own: Any) -> Any:
        if not isinstance(own, Mapping):
            return own
        return {key: change(value) if key == "file" else value for key, value in own.items()} | mapped_sources(
            own, change
        )

    changed = {key: change(values[key]) for key in SOURCES if key in values}
    if isinstance(values.get("tasks"), Mapping):
        changed["tasks"] = {name: inside(own) for name, own in values["tasks"].items()}
    if merge := values.get("merge"):
        listed = merge if isinstance(merge, list) else [merge]
        changed["merge"] = [inside(own) if isinstance(own, Mapping) else change(own) for own in listed]
    if isinstance(values.get("embedders"), list):
        changed["embedders"] = list(map(inside, values["embedders"]))
    return changed
