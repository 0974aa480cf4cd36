"""What of a run's settings may be made public. Anything that could name a file, a host or a secret is left out."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from hf_tagger.errors import TaggerError

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/[A-Za-z0-9][\w.-]*)?(:[\w.-]+)?(@[\w./-]+)?", re.ASCII)
_NAMES = ("train", "dev", "test", "unlabelled", "model", "teacher")
_PLAIN = (
    *("format", "column", "word_column", "scheme", "task", "labels", "encoding", "repair"),
    *("decoder", "pooling", "model_scheme", "schedule", "class_weights", "precision", "unscored", "types", "unknown"),
    *("type", "view", "name", "dilations", "prefixes", "suffixes"),
    *("optim", "lr_scheduler_type", "metric_for_best_model", "torch_compile_mode"),
)


def public_name(name: Any) -> str | None:
    """The name, if it is a Hub id. A saved recipe names every local file by its absolute path."""
    return name if isinstance(name, str) and _HUB_ID.fullmatch(name) and not Path(name).exists() else None


def hub_parts(name: str) -> tuple[str, str]:
    """A data set's or a model's repo, and any config."""
    repo, _, config = name.partition("@")[0].partition(":")
    return repo, config


def public_recipe(folder: Path) -> dict[str, Any]:
    """Empty if the folder has no recipe."""
    if not (file := folder / "recipe.yaml").is_file():
        return {}
    try:
        return _public(yaml.safe_load(file.read_bytes()))
    except (yaml.YAMLError, AttributeError):
        raise TaggerError(f"{file} is damaged.") from None


def _public(settings: Mapping[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key, value in settings.items():
        if key in ("trainer", "context_layer", "decoder_options"):
            kept[key] = value and _public(value)
        elif key in ("embedders", "merge"):
            kept[key] = value and list(map(_public, value))
        elif key == "tasks":
            kept[key] = {name: _public(own) for name, own in value.items()}
        elif key in _NAMES:
            kept[key] = public_name(value)
        elif key in _PLAIN or key.endswith("_strategy") or isinstance(value, int | float):
            kept[key] = value
    return {key: value for key, value in kept.items() if value not in (None, {}, [], "")}


def without_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """A config of transformers, without its notes on where it was loaded from."""
    return {
        key: without_paths(value) if isinstance(value, dict) and key.endswith("_config") else value
        for key, value in config.items()
        if not (key.endswith(("name_or_path", "_file", "cache_dir")) or key in ("token", "use_auth_token"))
    }
