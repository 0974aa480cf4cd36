"""Finding a model's files, in a folder or on the Hub, without transformers."""

import json
import os
from pathlib import Path
from typing import Any

from hf_tagger.errors import TaggerError, first_line

CONFIG = "config.json"
OWN_VARIANT = "hf_tagger"
"""Goes into the name of weights that plain transformers would use wrongly, so that it does not find them."""
OWN_WEIGHTS = f"model.{OWN_VARIANT}.safetensors"
MODEL_FILES = (
    *(CONFIG, "model.safetensors", OWN_WEIGHTS, "model.onnx", "model.onnx.data", "features.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "vocab.txt"),
    *(
        "vocab.json",
        "merges.txt",
        "bpe.codes",
        "spiece.model",
        "sentencepiece.bpe.model",
        "recipe.yaml",
        "metrics.json",
    ),
)
"""All that a model or an export may consist of, besides its card."""
_HUB_FAILURES = {
    "RepositoryNotFoundError": "it is not on the Hub, or it is private and you need to run `hf auth login`.",
    "GatedRepoError": "it is gated. Ask for access on its page, and log in with `hf auth login`.",
    "RevisionNotFoundError": "it has no such revision.",
    "RemoteEntryNotFoundError": "it has no FILE.",
    "LocalEntryNotFoundError": "the Hub cannot be reached, and its FILE is not in the cache.",
}


def model_name(model: str | os.PathLike[str], revision: str | None = None) -> str:
    """The one string that stands for a model: a folder, a Hub id, or `id@revision`."""
    name = os.path.expanduser(model)  # noqa: PTH111 - a Hub id is not a path
    if revision and (Path(name).exists() or "@" in name):
        raise TaggerError(f"A revision goes with a plain Hub id, which {name} is not.")
    return f"{name}@{revision}" if revision else name


def split_revision(name: str) -> tuple[str, str | None]:
    repo, _, revision = name.partition("@")
    return (name, None) if Path(name).exists() else (repo, revision or None)


def model_file(name: str, file: str) -> Path:
    path = Path(name)
    if path.exists():
        if not (path / file).is_file():
            raise TaggerError(f"{name} is not a model folder: it has no {file}.")
        return path / file
    missing = TaggerError(f"{name}: no such model folder.")
    if path.is_absolute() or name.startswith("."):
        raise missing
    try:
        from huggingface_hub import hf_hub_download

        repo, revision = split_revision(name)
        return Path(hf_hub_download(repo, file, revision=revision))
    except Exception as error:  # The Hub's client and its HTTP library each raise their own kinds.
        cause = _HUB_FAILURES.get(kind := type(error).__name__, first_line(error)).replace("FILE", file)
        if os.sep in name and path.parent.is_dir() and kind not in ("RevisionNotFoundError", "GatedRepoError"):
            raise TaggerError(f"{missing} As a Hub id, {cause}") from None
        raise TaggerError(f"The model {name} cannot be loaded: {cause}") from error


def read_config(name: str) -> dict[str, Any]:
    file = model_file(name, CONFIG)
    try:
        config = dict(json.loads(file.read_bytes()))
        own = dict(config.get("hf_tagger") or {})
        # Our section outlives a re-save by plain transformers, even one after training for other labels.
        is_stale = own.get("variant", True) is None and dict(enumerate(own["tags"])) != {
            int(index): tag for index, tag in config.get("id2label", {}).items()
        }
        return {**config, "hf_tagger": {} if is_stale else own}
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise TaggerError(
            f"The model {name} cannot be loaded: its {CONFIG} is damaged ({first_line(error)})."
        ) from None


def is_composed(config: dict[str, Any]) -> bool:
    return bool(config["hf_tagger"].get("architecture"))


def is_export(config: dict[str, Any]) -> bool:
    return "export" in config["hf_tagger"]


def export_refused(name: str) -> TaggerError:
    return TaggerError(f"{name} is an export, which can only tag. Use the model that it was made from.")
