"""Showing a run's progress on standard error."""

import logging
import math
import sys
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback

from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.scoring.tables import percent


class Progress(TrainerCallback):
    """A bar with the time left, and a line for each evaluation. A log file gets the bar twice a minute."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar = tqdm(
            desc="Training",
            initial=state.global_step,
            total=state.max_steps,
            bar_format="{desc} {percentage:3.0f}%|{bar}| step {n}/{total}, {remaining} left{postfix}"
            + ("" if sys.stderr.isatty() else "\n"),
            mininterval=0.5 if sys.stderr.isatty() else 30,
            maxinterval=60,
            smoothing=0,
            leave=False,
            disable=not state.is_world_process_zero or args.disable_tqdm or not log.isEnabledFor(logging.INFO),
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if "loss" in logs:
            if not math.isfinite(logs["loss"]):
                raise TaggerError(f"The loss is {logs['loss']} by step {state.global_step}. Lower the learning_rate.")
            self._bar.set_postfix_str(f"loss {logs['loss']:.3f}", refresh=False)
        if "eval_f1" in logs and state.is_world_process_zero:
            if sys.stderr.isatty():
                self._bar.clear()
            f1, accuracy = percent(logs["eval_f1"]), percent(logs["eval_accuracy"])
            tasks = [f"{key[5:-3]} {percent(logs[key])}" for key in logs if key.endswith("_f1") and key != "eval_f1"]
            log.info(f"Epoch {state.epoch or 0:.3g}: dev F1 {', '.join(tasks) or f'{f1}, accuracy {accuracy}'}")

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.close()
