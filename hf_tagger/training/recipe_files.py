"""Reading a recipe from its file, and laying flags over it."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from hf_tagger.corpus.options import SPLITS
from hf_tagger.errors import TaggerError, first_line, quote, suggest
from hf_tagger.training.recipe import Recipe, mapped_sources, validated
from hf_tagger.training.shipped import shipped_recipes


def load_recipe(source: str | os.PathLike[str] | None, overrides: Mapping[str, Any]) -> Recipe:
    """A shipped recipe or a YAML file, with the overrides laid over it. "trainer.KEY" sets one trainer setting."""
    values = {} if source is None else _read(os.fspath(source))
    if "train" in overrides and "train" in values:
        # The recipe's dev and test data belong to its own training data.
        values = {key: value for key, value in values.items() if key not in SPLITS}
    if overrides.get("decoder", values.get("decoder")) != values.get("decoder"):
        values.pop("decoder_options", None)
    trainer: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    for key, value in (*values.items(), *overrides.items()):
        if key == "trainer" and isinstance(value, Mapping | None):
            trainer |= value or {}
        elif key.startswith("trainer."):
            trainer[key.removeprefix("trainer.")] = value
        elif key in Recipe.model_fields:
            settings[key] = value
        else:
            raise TaggerError(f"{_where(key, values, source)}{quote(key)} is not a setting.{_suggestion(key)}")
    for theirs, ours in SAME_SETTING.items():
        if theirs in trainer:
            value = trainer.pop(theirs)
            settings[ours] = overrides.get(ours, value)
    return validated({"trainer": trainer, **settings}, lambda key: _where(key, values, source))


SAME_SETTING = {"num_train_epochs": "epochs", "learning_rate": "learning_rate", "seed": "seed", "output_dir": "output"}
"""Trainer settings that the recipe has under its own name."""


def parse_value(text: str, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise TaggerError(f"{origin}{line}: not valid YAML: {getattr(error, 'problem', first_line(error))}.") from None


def _read(name: str) -> dict[str, Any]:
    shipped = shipped_recipes()
    path = Path(name).expanduser()
    if not path.is_file():
        if name not in shipped:
            raise TaggerError(
                f"{name} is neither a file nor a shipped recipe ({', '.join(shipped)}).{suggest(name, shipped)}"
                " Data is given with --train."
            )
        path = shipped[name]
    if path.suffix.lower() not in (".yaml", ".yml", ".json", ""):
        raise TaggerError(f"{name} is not a YAML recipe. To train on it as data, write --train before it.")
    values = parse_value(path.read_bytes(), name) or {}  # type: ignore[arg-type]  # YAML reads the byte-order mark.
    if not isinstance(values, dict):
        raise TaggerError(f"{name}: a recipe is lines of `key: value`. To train on data, write --train before it.")
    values = {str(key): value for key, value in values.items()}

    def beside(name: Any) -> Any:
        return str(path.parent / name) if isinstance(name, str) and (path.parent / name).exists() else name

    return values | mapped_sources(values, beside)


def _where(key: str, from_file: Mapping[str, Any], source: Any) -> str:
    return f"{source}: " if key in from_file else ""


def _suggestion(key: str) -> str:
    common = {"lr": "learning_rate", "batch_size": "batch_pieces", "max_length": "window", "encoder": "model"}
    if own := {**common, **SAME_SETTING}.get(key):
        return f" Did you mean {own!r}?"
    from transformers import TrainingArguments

    theirs = [entry.name for entry in dataclasses.fields(TrainingArguments)]
    if key in theirs:
        return f" Did you mean 'trainer.{key}'?"
    return suggest(key, Recipe.model_fields) or suggest(
        f"trainer.{key}", (f"trainer.{name}" for name in theirs if name[:2] == key[:2])
    )
