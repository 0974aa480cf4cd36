"""Saving a run as it goes, and taking it up again so that the weights come out bit for bit the same."""

import json
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import TrainerCallback

from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.training.checkpoints import Checkpoints
from hf_tagger.training.output import write_failure
from hf_tagger.training.processes import from_all
from hf_tagger.training.signals import StopRequest, stop_as

if TYPE_CHECKING:
    from hf_tagger.training.trainer import TaggerTrainer

_LEAST_SECONDS, _TIME_SHARE = 10, 0.01
"""Checkpoints are this far apart at least, and further if they would take more than this share of the time."""
_SECONDS_A_WEIGHT = 4e-8
"""A guess at the cost of saving a trained weight, for the wait before the first checkpoint."""
_DEVICE_STEPS = 20
"""Processes on GPUs or TPUs confer only so often, as it stalls the devices."""


# With several CPU processes, transformers 5.17 loads the optimizer to "cpu:0", which torch 2.9 does not know.
torch.serialization.register_package(99, lambda _: None, lambda data, place: data if place[:4] == "cpu:" else None)


class AlreadyTrained(Exception):
    """Leaves Trainer's loop, which would take one more step from a checkpoint at the end of a run."""


class Recovery(TrainerCallback):
    """Saves at the start of a step, when all the evaluations of the one before are done."""

    def __init__(self, trainer: "TaggerTrainer", output: Path) -> None:
        self._trainer, self._output = trainer, output
        self.checkpoints, self.request = Checkpoints(output), StopRequest()
        self.is_asked = False
        """Trainer's own save strategy wants a checkpoint."""
        self._must_evaluate = False
        trained = sum(weight.numel() for weight in trainer.tagger.parameters() if weight.requires_grad)
        self._save_seconds, self._due = trained * _SECONDS_A_WEIGHT, 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._wait()
        state.compute_steps(args, state.max_steps)  # A checkpoint brings the old intervals of saving and logging.
        if self._must_evaluate:
            self._trainer._evaluate(None, None)
        if state.global_step >= state.max_steps or self._trainer.is_out_of_patience:
            raise AlreadyTrained

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.is_asked or args.world_size == 1 or args.device.type == "cpu" or state.global_step % _DEVICE_STEPS == 0:
            self.save_if_due()
        # Dropout then depends on the step alone, and not on what came before it in this process.
        torch.manual_seed(
            np.random.SeedSequence([args.seed, state.global_step, args.process_index]).generate_state(1)[0]
        )

    def save_if_due(self) -> None:
        signals, dues = zip(*from_all((self.request.signal, time.monotonic() > self._due)), strict=True)
        if any(signals):
            self.stop(max(signals))
        if (self.is_asked or dues[0]) and (failure := self._save(must_evaluate=False)):
            log.warning(f"Note: a checkpoint {failure}. Training goes on, and earlier checkpoints are kept.")

    def stop(self, signal: int, must_evaluate: bool = False) -> NoReturn:
        failure, state = self._save(must_evaluate), self._trainer.state
        log.warning(
            f"\nStopped at step {state.global_step} of {state.max_steps}, "
            + (f"but its checkpoint {failure}. " if failure else "and saved. ")
            + "To go on, give the same command again. For train, add --resume (in Python, resume=True)."
        )
        self._trainer.accelerator.wait_for_everyone()
        stop_as(signal)

    def load(self, checkpoint: Path) -> None:
        """Trainer itself loads the optimizer, the schedule and its own state."""
        self._trainer.tagger.load_state_dict(load_file(checkpoint / "model.safetensors"))
        self._trainer.best.load(checkpoint)
        saved = json.loads((checkpoint / "progress.json").read_bytes())
        self._trainer.earlier_seconds, self._must_evaluate = saved["seconds"], saved["must_evaluate"]

    def _save(self, must_evaluate: bool) -> str | None:
        """Returns why it failed, if it did."""
        trainer, draft, began = self._trainer, self.checkpoints.draft, time.monotonic()
        weights = trainer.tagger.state_dict()
        if not all(value.isfinite().all() for value in weights.values()):
            raise TaggerError(
                f"The weights are not finite by step {trainer.state.global_step}. Lower the learning_rate."
            )
        writes, failure = trainer.is_world_process_zero(), None
        try:
            with self.checkpoints.writing(trainer.state.global_step) if writes else nullcontext():
                trainer._save_optimizer_and_scheduler(str(draft))
                trainer._save_scaler(str(draft))
                if writes:
                    # Copies, because safetensors refuses the tied weights that some encoders have.
                    copies = {name: value.to("cpu", copy=True).contiguous() for name, value in weights.items()}
                    save_file(copies, draft / "model.safetensors")
                    trainer.best.save(draft)
                    trainer.state.save_to_json(str(draft / "trainer_state.json"))
                    progress = {"seconds": trainer.seconds, "must_evaluate": must_evaluate}
                    (draft / "progress.json").write_text(json.dumps(progress), encoding="utf-8")
            if writes:
                self.checkpoints.prune(trainer.args.save_total_limit or len(self.checkpoints.all()))
        except (OSError, RuntimeError, SafetensorError) as error:
            failure = write_failure(self._output, error)
        self.is_asked, self._save_seconds = False, time.monotonic() - began
        self._wait()
        return failure

    def _wait(self) -> None:
        self._due = time.monotonic() + max(_LEAST_SECONDS, self._save_seconds / _TIME_SHARE)
