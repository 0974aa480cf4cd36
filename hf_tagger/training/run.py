"""A training run from start to end."""

import logging
import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.modeling.location import read_config
from hf_tagger.scoring.scores import MEASURES
from hf_tagger.training.checkpoints import Checkpoints
from hf_tagger.training.data import Data, load_data
from hf_tagger.training.output import check_unused, claimed, write_output
from hf_tagger.training.processes import is_first_process
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.resuming import begin_run, earlier_run
from hf_tagger.training.signals import stop_as

if TYPE_CHECKING:
    from hf_tagger.training.trainer import TaggerTrainer

_HISTORY = ("step", "epoch", "loss", "eval_f1", "eval_precision", "eval_recall", "eval_accuracy")


def train(
    recipe: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    resume: bool = False,
    push_to_hub: str | None = None,
    private: bool | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a tagger, save it in the `output` folder, and return the contents of its `metrics.json`.

    `recipe` is a shipped name or a YAML file. The settings are a recipe's keys, and override it. With `resume`, a run
    that was stopped goes on. `push_to_hub` names a repo to upload the model to, with `private` as for `push`.
    """
    asked = load_recipe(recipe, settings)
    if push_to_hub is None:
        if private is not None:
            raise TaggerError("--private and --public go with --push-to-hub.")
        return run_recipe(asked, overwrite, resume)
    from hf_tagger.publishing.hub import Repo

    repo = Repo(push_to_hub, private)
    metrics = run_recipe(asked, overwrite, resume, before_training=repo.prepare)
    if is_first_process():
        repo.upload(asked.output.expanduser())
    return metrics


def run_recipe(
    asked: Recipe,
    overwrite: bool,
    resume: bool,
    data: Data | None = None,
    before_training: Callable[[], None] | None = None,
) -> dict[str, Any]:
    if not is_first_process():
        log.setLevel(logging.ERROR)  # The first process says it all.
    output = asked.output.expanduser()
    with claimed(output) if is_first_process() else nullcontext():
        earlier = earlier_run(output) if resume else None
        if earlier is None and not overwrite:
            check_unused(output)
        asked = earlier.continued_by(asked) if earlier else asked
        data = data or load_data(asked)
        if earlier:
            earlier.check_data(data.digests)
            if earlier.metrics is not None:
                log.info(f"The run in {output} is finished. Nothing was changed.")
                return earlier.metrics
        checkpoint = Checkpoints(output).newest_sound() if earlier else None
        if before_training and is_first_process():
            if asked.model:
                read_config(asked.model)
            before_training()

        # This takes seconds to import, and a mistake in the data should be reported sooner than that.
        from hf_tagger.training.preparing import prepare

        trainer = prepare(asked, data)
        if checkpoint and earlier:
            earlier.check_layout(trainer.layout)
            if trainer.is_world_process_zero():
                Checkpoints(output).remove_after(checkpoint)
            log.info(f"Resuming from {checkpoint}")
        elif trainer.is_world_process_zero():
            if resume:
                log.info(f"There is no checkpoint in {output}, so training starts from the beginning.")
            begin_run(output, trainer.recipe, data.digests, trainer.layout)
        with trainer.recovery.request.listening():
            metrics = _train_and_save(trainer, checkpoint, output)
    if trainer.recovery.request.signal:  # It came too late to stop this run, but the caller is not to start another.
        stop_as(trainer.recovery.request.signal)
    return metrics


def _train_and_save(trainer: "TaggerTrainer", checkpoint: Path | None, output: Path) -> dict[str, Any]:
    try:
        trainer.fit(checkpoint)
    except TaggerError as error:
        if not (trainer.best.weights and trainer.is_world_process_zero()):
            raise
        trainer.restore_best()
        write_output(output / "best-so-far", trainer.tagger, (trainer.recipe, _metrics(trainer)))
        raise TaggerError(f"{error} The best model before that is saved in {output / 'best-so-far'}") from None
    metrics = _metrics(trainer)
    trainer.restore_best()
    split = "dev" if all(own.test is None for own in trainer.data.by_task().values()) else "test"
    if trainer.recipe.lora_rank and split == "test":
        metrics["dev"] = trainer.score("dev")  # Merging the adapters rounds differently.
    metrics[split], plain = trainer.score_both_ways(split)
    if plain:
        metrics["plain_transformers"] = {"split": split, **{name: plain[name] for name in (*MEASURES, "accuracy")}}
    if trainer.is_world_process_zero():
        checkpoints, keep = trainer.recovery.checkpoints, trainer.args.save_strategy != "no"
        if not keep:
            checkpoints.prune(1)  # That makes room for the model.
        try:
            write_output(output, trainer.tagger, (trainer.recipe, metrics))
        except TaggerError as error:
            raise TaggerError(f"{error} When that is put right, give the same command with --resume.") from None
        checkpoints.close(keep)
        if bias := trainer.tagger.settings.span_bias:
            log.info(f"The span bias is {bias:g}, which favours {'recall' if bias > 0 else 'precision'}.")
        log.info(f"Saved the model of epoch {trainer.best.epoch:.3g}, the best on dev, in {output}")
    trainer.accelerator.wait_for_everyone()
    return metrics


def _metrics(trainer: "TaggerTrainer") -> dict[str, Any]:
    seconds, state = trainer.seconds, trainer.state
    return {
        "train": {
            "seconds": seconds,
            "words_per_second": trainer.data.train.words * (state.epoch or 0) / seconds,
            "steps": state.global_step,
            "best_epoch": trainer.best.epoch,
            "history": [
                {key.replace("eval_", "dev_"): entry[key] for key in entry if key in _HISTORY}
                for entry in state.log_history
                if "loss" in entry or "eval_f1" in entry
            ],
        },
        "data": trainer.data.digests,
        "splits_from_train": trainer.data.splits_from_train,
        "dev": trainer.best.scores,
    }
