"""What an output folder holds of an earlier run, and whether a new command may go on with it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.options import SPLITS
from hf_tagger.errors import TaggerError, quote
from hf_tagger.log import log
from hf_tagger.training.checkpoints import Checkpoints
from hf_tagger.training.output import plain_recipe
from hf_tagger.training.recipe import SOURCES, Recipe

_MAY_CHANGE = ("save_", "logging_", "log_", "dataloader_num", "dataloader_p", "ddp_", "disable_tqdm", "report_to")
"""Trainer settings that have no bearing on the weights."""
_CHOSEN = ("model", "window", "context", "epochs", "batch_pieces", "learning_rate", "precision", "dropout", "decoder")
"""Settings that a run fills in itself if they are left open."""


@dataclass(frozen=True)
class EarlierRun:
    folder: Path
    recipe: Recipe
    digests: Mapping[str, str | None]
    layout: Mapping[str, Any]
    """The trainer's. Empty if the run is finished."""
    metrics: dict[str, Any] | None = None
    """Only if it is finished."""

    def continued_by(self, asked: Recipe) -> Recipe:
        """This run's recipe, for a command whose settings agree with it. Those that it leaves out are this run's."""
        old, new = plain_recipe(self.recipe), plain_recipe(asked)
        given = {key: new[key] for key in asked.model_fields_set - {*SOURCES, "merge", "output", "trainer"}}
        given = {key: value for key, value in given.items() if key not in _CHOSEN or value not in (None, "auto")}
        free = {key: value for key, value in asked.trainer.items() if key.startswith(_MAY_CHANGE)}
        given |= {f"trainer.{key}": value for key, value in new["trainer"].items() if key not in free}
        old |= {f"trainer.{key}": value for key, value in old["trainer"].items()}
        for key in sorted(given):
            if given[key] != old.get(key):
                raise self._refusal(
                    f"its {key} was {quote(old[key]) if key in old else 'not set'}, not {quote(given[key])}"
                )
        sources = {name: getattr(asked, name) for name in SOURCES if getattr(asked, name) is not None}
        sources |= {name: getattr(asked, name) for name in ("tasks", "merge") if getattr(asked, name)}
        if all(own.train is None for recipe in (self.recipe, asked) for own in recipe.by_task().values()):
            raise TaggerError(f"The run in {self.folder} took its data from Python. Resume it there, with that data.")
        return self.recipe.model_copy(update={**sources, "output": asked.output, "trainer": self.recipe.trainer | free})

    def check_data(self, digests: Mapping[str, str | None]) -> None:
        for name in SPLITS:
            if digests[name] != self.digests[name]:
                had = "other" if self.digests[name] else "no"
                raise self._refusal(f"it had {had} {name} data" + ", in its words, labels or order" * (had == "other"))

    def check_layout(self, layout: Mapping[str, Any]) -> None:
        if layout["encoder"] != self.layout["encoder"]:
            raise self._refusal(f"the tokenizer or the layers of {self.recipe.model} have changed")
        if layout["teacher"] != self.layout["teacher"]:
            raise self._refusal("its teacher or its unlabelled text has changed")
        before = f"The run in {self.folder} had {self.layout['processes']} processes, not {layout['processes']}"
        if layout["batch"] != self.layout["batch"]:
            raise TaggerError(f"{before}, and its batches would change. Resume it with the launcher that started it.")
        if layout["processes"] != self.layout["processes"]:
            log.warning(
                f"Note: {before}. Its batches stay the same size, but dropout will differ from an unbroken run's."
            )

    def _refusal(self, difference: str) -> TaggerError:
        return TaggerError(
            f"The run in {self.folder} cannot be resumed: {difference}. "
            "To train afresh, choose another --output, or put --overwrite for --resume."
        )


def earlier_run(folder: Path) -> EarlierRun | None:
    """The unfinished run in a folder, or else the finished one."""
    record = Checkpoints(folder).record
    try:
        if record.exists():
            saved = json.loads(record.read_bytes())
            return EarlierRun(folder, Recipe(**saved["recipe"]), saved["data"], saved["layout"])
        if not all((folder / name).exists() for name in ("config.json", "recipe.yaml", "metrics.json")):
            return None
        metrics = json.loads((folder / "metrics.json").read_bytes())
        recipe = Recipe(**yaml.safe_load((folder / "recipe.yaml").read_bytes()))
        return EarlierRun(folder, recipe, metrics["data"], {}, metrics)
    except (OSError, ValueError, KeyError, TypeError, yaml.YAMLError):
        damaged = record if record.exists() else f"recipe.yaml or metrics.json in {folder}"
        raise TaggerError(f"{damaged} is damaged. To train afresh, put --overwrite for --resume.") from None


def begin_run(folder: Path, recipe: Recipe, digests: Mapping[str, str | None], layout: Mapping[str, Any]) -> None:
    """Replace any earlier run's checkpoints by the record of this one."""
    checkpoints = Checkpoints(folder)
    checkpoints.close(keep=False)
    with open_text_output(checkpoints.record) as stream:
        json.dump({"recipe": plain_recipe(recipe), "data": digests, "layout": layout}, stream)
