"""The model card, made from the files in a model's folder."""

import json
import re
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import yaml

from hf_tagger.corpus.inputs import PREDICATE
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.location import is_export, read_config
from hf_tagger.modeling.settings import Settings
from hf_tagger.publishing.public import hub_parts, public_name, public_recipe
from hf_tagger.scoring.scores import MEASURES, leading_measure
from hf_tagger.scoring.tables import headline, percent, printable

CARD = "README.md"
_MARK = "<!-- Made by hf_tagger. Edits are kept when the model is pushed. -->"
_MODEL_LINE = re.compile(r"^model = \".*", re.MULTILINE)
_GENERATED = ("pipeline_tag", "library_name", "tags", "base_model", "datasets", "inference", "model-index")
_UNNAMED = "hf_tagger model"


def write_card(draft: Path, folder: Path, source: Path | None) -> None:
    """Add the card to the model in `draft`, unless it would replace another README once that is moved to `folder`."""
    if not (folder / CARD).exists() or own_card(folder):
        earlier = [_header(own_card(place) or "") for place in (source, folder) if place]
        text = _with_owners_keys(_card(draft), {key: value for header in earlier for key, value in header.items()})
        (draft / CARD).write_text(text, encoding="utf-8", errors="backslashreplace")


def note_new_rules(folder: Path, labels: Iterable[str]) -> None:
    if text := own_card(folder):
        listed = ", ".join(map(_as_text, dict.fromkeys(labels))) or "none"
        line = f"Saved rules: {listed}. Any scores are from before this."
        text = re.sub(
            r"^(Labels: .*)(\n\nSaved rules.*)?", lambda found: f"{found[1]}\n\n{line}", text, count=1, flags=re.M
        )
        (folder / CARD).write_text(text, encoding="utf-8", errors="backslashreplace")


def own_card(folder: Path) -> str | None:
    text = (folder / CARD).read_text(encoding="utf-8-sig", errors="replace") if (folder / CARD).is_file() else ""
    return text if _MARK in text else None


def card_for(folder: Path, repo: str, earlier: Mapping[str, Any] | None = None) -> str:
    """The folder's card, with its usage and its title naming the repo. `earlier` is the repo's metadata."""
    text = _MODEL_LINE.sub(lambda _: f"model = {json.dumps(repo)}", own_card(folder) or _card(folder))
    text = _with_owners_keys(text, earlier or {})
    text = text.replace(f"\n# {_UNNAMED}\n", f"\n# {_as_text(repo)}\n", 1)
    return text.replace(f"- name: {_UNNAMED}\n", f"- name: {json.dumps(repo.rpartition('/')[2])}\n", 1)


def _header(card: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(card.partition("\n---\n")[0])) if card.startswith("---\n") else {}
    except (yaml.YAMLError, TypeError, ValueError):
        return {}


def _with_owners_keys(card: str, earlier: Mapping[str, Any]) -> str:
    """What the owner added to the card that this one replaces, such as a licence, stays."""
    kept = {key: value for key, value in earlier.items() if key not in (*_GENERATED, *_header(card))}
    return card.replace("---\n", f"---\n{yaml.safe_dump(kept)}", 1) if kept else card


def _card(folder: Path) -> str:
    config, recipe = read_config(str(folder.absolute())), public_recipe(folder)
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"text": _as_text, "percent": percent}
    template = environment.from_string((resources.files(__package__) / "card.md.jinja").read_text(encoding="utf-8"))
    try:
        settings = Settings.from_config(config)
        metrics = json.loads(file.read_bytes()) if (file := folder / "metrics.json").is_file() else {}
        split = next((name for name in ("test", "dev") if name in metrics), None)
        scores = metrics[split] if split else metrics.get("check", {}).get("export")
        data = recipe.get("train" if split in metrics.get("splits_from_train", ()) else split or "")
        base = recipe.get("model") or public_name(metrics.get("base_model"))
        is_stock = not (is_export(config) or config["hf_tagger"]["variant"])
        strategy = _strategy(folder, settings) if is_stock else None
        listed = yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True) if recipe else ""
        return template.render(
            metadata=yaml.safe_dump(_metadata(config, recipe, base, split, data, scores, strategy), sort_keys=False),
            mark=_MARK,
            title=_UNNAMED,
            base=base,
            settings=settings,
            labels=sorted(
                {own.scheme.label_of(tag) or "" for own in settings.by_layer().values() for tag in own.tags} - {""}
            ),
            example=_example(settings),
            marks_spans=settings.scheme is not WORD_LABELS,
            export=config["hf_tagger"].get("export"),
            strategy=strategy,
            scores=scores,
            split=split,
            headline=scores and headline(scores),
            measure=scores and leading_measure(scores),
            check=metrics.get("check"),
            plain=metrics.get("plain_transformers"),
            recipe=listed,
            fence="`" * max([3, *(len(run) + 1 for run in re.findall("`+", listed))]),
        )
    except TaggerError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, jinja2.UndefinedError) as error:
        raise TaggerError(f"{folder}: config.json or metrics.json is damaged, so no card can be made.") from error


def _example(settings: Settings) -> str:
    """The arguments of a call. A name that is the user's text stays inside a string."""
    if not settings.needs:
        return '"Mira left Oslo."'
    inputs = {name: 1 if name == PREDICATE else ["?"] * 3 for name in settings.needs}
    return json.dumps({"tokens": ["Mira", "left", "Oslo"], **inputs})


def _strategy(folder: Path, settings: Settings) -> str:
    """How the stock pipeline best groups pieces. It knows words by WordPiece's marks, and otherwise only by spaces."""
    if settings.scheme is WORD_LABELS:
        return "none"
    file = folder / "tokenizer.json"
    return "first" if file.is_file() and json.loads(file.read_bytes())["model"]["type"] == "WordPiece" else "simple"


def _metadata(
    config: dict[str, Any],
    recipe: dict[str, Any],
    base: str | None,
    split: str | None,
    data: str | None,
    scores: Any,
    strategy: str | None,
) -> dict[str, Any]:
    metadata: dict[str, Any] = {
        "pipeline_tag": "token-classification",
        "library_name": "transformers" if strategy else "hf_tagger",
        "tags": ["hf_tagger", *["onnx"] * is_export(config)],
        "base_model": base and hub_parts(base)[0],
        "datasets": [hub_parts(recipe["train"])[0]] if "train" in recipe else None,
        "inference": {"parameters": {"aggregation_strategy": strategy}} if strategy else False,
    }
    if scores:
        repo, part = hub_parts(data or "unpublished")
        dataset = {"name": data or "Unpublished data", "type": repo, "config": part, "split": split}
        result = {
            "task": {"type": "token-classification"},
            "dataset": {key: value for key, value in dataset.items() if value},
            "metrics": [{"type": name, "value": round(scores[name], 4)} for name in (*MEASURES, "accuracy")],
        }
        metadata["model-index"] = [{"name": _UNNAMED, "results": [result]}]
    return {key: value for key, value in metadata.items() if value is not None}


def _as_text(text: str) -> str:
    """A code span, in which Markdown makes no link, tag or formula. A bar would still end a table's cell."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " * (len(ticks) > 1)
    return f"{ticks}{pad}{printable(text)}{pad}{ticks}".replace("|", "\\|")
