"""Training a student, and setting it beside its teacher."""

import json
import os
import time
from pathlib import Path
from typing import Any

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.files import open_text_output
from hf_tagger.errors import TaggerError
from hf_tagger.inference.evaluation import fitting_layer, tag_and_pair
from hf_tagger.inference.loading import pipeline
from hf_tagger.modeling.location import is_composed, is_export, model_name, read_config
from hf_tagger.scoring.scores import leading_measure, score_pairs
from hf_tagger.scoring.tables import percent, table
from hf_tagger.training import defaults
from hf_tagger.training.data import load_data
from hf_tagger.training.processes import is_first_process
from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.run import run_recipe
from hf_tagger.training.shipped import shipped_recipes


def distill(
    model: str | os.PathLike[str],
    /,
    *,
    output: str | os.PathLike[str],
    student: str | os.PathLike[str] = "half",
    overwrite: bool = False,
    resume: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train a student on the marginals of the teacher `model`, and return the contents of its `metrics.json`.

    The student is "half" (the teacher's lower layers), "small", a recipe or any encoder. The settings are a
    recipe's keys.
    """
    teacher, folder = model_name(model), Path(output).expanduser()
    config = read_config(teacher)
    if Path(teacher).exists() and folder.exists() and folder.samefile(teacher):
        raise TaggerError(f"{folder} is the teacher, and would be lost. Choose another --output.")
    if student == "half" and (is_export(config) or is_composed(config)):
        kind = "an export, whose layers cannot be trained" if is_export(config) else "composed, and cannot be halved"
        raise TaggerError(f"{teacher} is {kind}. Choose another --student.")
    if fixed := sorted({"model", "teacher", "decoder", "model_scheme"} & set(settings)):
        raise TaggerError(f"{fixed[0]} cannot be set in distilling, as it follows from the teacher and --student.")
    is_recipe = student in shipped_recipes() or Path(student).suffix in (".yaml", ".yml")
    own: dict[str, Any] = {} if is_recipe else {"model": student}
    if student == "half":
        own = {"model": teacher, "layers": 0.5, "pooling": config["hf_tagger"].get("pooling", "first")}
    recipe = load_recipe(student if is_recipe else None, {**own, **settings, "teacher": teacher, "output": output})
    data = load_data(recipe)
    if recipe.model == "small":
        recipe = recipe.model_copy(update={"model": defaults.SMALL_ENCODERS[defaults.default_encoder(data.sample)]})
    metrics = run_recipe(recipe, overwrite, resume, data)
    if is_first_process() and "distillation" not in metrics:
        split = "test" if data.test else "dev"
        both = {"teacher": teacher, "student": str(folder)}
        metrics["distillation"] = {"split": split} | {
            role: _measured(name, data.test or data.dev, recipe.rules) for role, name in both.items()
        }
        with open_text_output(folder / "metrics.json") as stream:
            stream.write(json.dumps(metrics, indent=2) + "\n")
    return metrics


def _measured(name: str, gold: Corpus, rules: Any) -> dict[str, Any]:
    tagger = fitting_layer(pipeline(name, rules=rules), gold.labels)
    for _ in range(2):  # These take the loading.
        list(tagger.predict(gold[:1]))
    began = time.perf_counter()
    paired = tag_and_pair(tagger, gold)
    seconds, scores = time.perf_counter() - began, score_pairs(paired)
    return {key: scores[key] for key in ("mode", "precision", "recall", "f1", "accuracy")} | {
        "words_per_second": scores["words"] / seconds
    }


def format_distillation(found: dict[str, Any]) -> str:
    measure, usual = leading_measure(found["teacher"]), found["teacher"]["words_per_second"]
    rows: list[list[object]] = [["", f"{found['split']} {measure.replace('f1', 'F1')}", "words a second", "times"]]
    for role in ("teacher", "student"):
        speed = found[role]["words_per_second"]
        rows.append([role, percent(found[role][measure]), round(speed), f"{speed / usual:.1f}"])
    return table(rows)
