"""Training one recipe over seeds and settings."""

import gc
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.scoring.scores import leading_measure, mean_over_tasks
from hf_tagger.scoring.tables import percent, table
from hf_tagger.training.data import Data, keeps_inputs, load_data
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.run import run_recipe


def run_sweep(
    source: str | None, settings: Mapping[str, Any], grid: Mapping[str, Sequence[Any]], output: str
) -> dict[str, Any]:
    """Train each combination of the grid, which includes "seed", unless the output folder already has it."""
    if empty := [key for key, values in grid.items() if not values]:
        raise TaggerError(f"There are no values to try for {empty[0]}.")
    if "output" in grid:
        raise TaggerError("Each run gets its own folder, so output cannot be varied.")
    keys = [key for key in grid if key != "seed"]
    cells = [dict(zip(keys, values, strict=True)) for values in product(*(grid[key] for key in keys))]
    # All are checked before the first is trained. Seeds go outermost, so that a sweep cut short is still a comparison.
    runs = [
        (number, load_recipe(source, {**settings, **cell, "seed": seed}))
        for seed in dict.fromkeys(grid["seed"])
        for number, cell in enumerate(cells)
    ]
    results: list[list[dict[str, Any]]] = [[] for _ in cells]
    loaded: dict[str, Data] = {}
    for count, (number, recipe) in enumerate(runs, 1):
        source_key = repr((recipe.train, recipe.dev, recipe.test, recipe.read_options(), recipe.class_weights))
        source_key += repr((recipe.tasks, recipe.merge, keeps_inputs(recipe)))
        if source_key not in loaded:
            loaded = {source_key: load_data(recipe)}
        data = loaded[source_key]
        name = "_".join(f"{key}={value}" for key, value in {**cells[number], "seed": recipe.seed}.items())
        folder = Path(output).expanduser() / f"{re.sub(r'[^A-Za-z0-9=._-]+', '-', name)[-100:]}_{_digest(recipe, data)}"
        done = (folder / "config.json").exists()
        log.info(f"Run {count} of {len(runs)}: {name}" + (", already done" if done else ""))
        if not done:
            run_recipe(recipe.model_copy(update={"output": folder}), overwrite=False, resume=True, data=data)
            gc.collect()  # A trainer and its model refer to each other.
        results[number].append({**json.loads((folder / "metrics.json").read_bytes()), "folder": str(folder)})
    return {"results": [_summary(cell, own) for cell, own in zip(cells, results, strict=True)]}


def _digest(recipe: Recipe, data: Data) -> str:
    """Changes with any setting and any label, so that a finished run is reused only if it is the same run."""
    digest = hashlib.sha256(recipe.model_dump_json(exclude={"train", "dev", "test", "output"}).encode())
    digest.update(json.dumps(data.digests).encode())
    return digest.hexdigest()[:8]


def _summary(cell: dict[str, Any], runs: list[dict[str, Any]]) -> dict[str, Any]:
    measure = leading_measure(runs[0]["dev"])
    summary = {"settings": cell, "measure": measure, "folders": [run["folder"] for run in runs]}
    for split in ("dev", "test"):
        if split in runs[0]:
            values = [mean_over_tasks(run[split], measure) for run in runs]
            summary[split] = {
                "mean": fmean(values),
                "stdev": stdev(values) if len(runs) > 1 else None,
                "values": values,
            }
    return {**summary, "seconds": fmean(run["train"]["seconds"] for run in runs)}


def format_sweep(sweep: dict[str, Any]) -> str:
    def spread(scores: dict[str, Any]) -> str:
        return percent(scores["mean"]) + ("" if scores["stdev"] is None else f" ± {percent(scores['stdev'])}")

    results = sorted(sweep["results"], key=lambda result: -result["dev"]["mean"])
    splits = [split for split in ("dev", "test") if all(split in result for result in results)]
    measure = results[0]["measure"].replace("f1", "F1")
    rows: list[list[object]] = [["settings", "runs", *(f"{split} {measure}" for split in splits), "seconds"]]
    for result in results:
        title = " ".join(f"{key}={value}" for key, value in result["settings"].items()) or "the recipe"
        rows.append(
            [title, len(result["folders"]), *(spread(result[split]) for split in splits), round(result["seconds"])]
        )
    return f"{table(rows)}\n\nMean ± standard deviation over seeds, best on dev first."
