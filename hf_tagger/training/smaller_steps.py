"""A Trainer that answers a lack of memory with smaller passes, and the same gradient."""

import gc
from contextlib import nullcontext
from typing import Any

import torch
from accelerate.utils.memory import clear_device_cache
from transformers import Trainer

from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.modeling.hardware import is_out_of_memory

Inputs = dict[str, torch.Tensor]


class SplittingTrainer(Trainer):
    """A batch can be cut anywhere: its tensors but the spellings have the rows first, and the loss sums over them."""

    _most_rows: int | None = None
    _is_sharing = False
    """A backward pass that sums gradients between processes has begun, and one process cannot repeat it alone."""

    def get_batch_samples(self, *args: Any, **kwargs: Any) -> Any:
        self._step_so_far: list[Inputs] = []
        return super().get_batch_samples(*args, **kwargs)

    def compute_loss(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        loss = super().compute_loss(model, *args, **kwargs)
        self._is_sharing = getattr(model, "require_backward_grad_sync", False)
        return loss

    def training_step(self, model: Any, inputs: Inputs, num_items_in_batch: Any = None) -> torch.Tensor:
        self._step_so_far.append(inputs)
        self._is_sharing = False
        again: list[Inputs] = []
        while True:
            try:
                for batch in again:
                    with self.accelerator.no_sync(model):
                        self._in_parts(model, batch, num_items_in_batch)
                return self._in_parts(model, inputs, num_items_in_batch)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if self._is_sharing:
                raise TaggerError(
                    f"{self.args.device} ran out of memory while the processes were sharing their gradients. Halve "
                    "batch_pieces and double trainer.gradient_accumulation_steps, which gives the same steps."
                )
            self._halve(max(len(batch["is_word"]) for batch in self._step_so_far))
            # The pass may have failed halfway through adding to the gradients, so the step starts again.
            model.zero_grad()
            gc.collect()
            clear_device_cache()
            again = self._step_so_far[:-1]

    def _in_parts(self, model: Any, inputs: Inputs, words: Any) -> torch.Tensor:
        rows = len(inputs["is_word"])
        if self._most_rows is None or rows <= self._most_rows:
            return super().training_step(model, inputs, words)
        losses = []
        for start in range(0, rows, self._most_rows):
            end = start + self._most_rows
            with self.accelerator.no_sync(model) if end < rows else nullcontext():
                part = {name: value if name == "spellings" else value[start:end] for name, value in inputs.items()}
                losses.append(super().training_step(model, part, words))
        return torch.stack(losses).sum()

    def _halve(self, rows: int) -> None:
        rows = min(self._most_rows or rows, rows)
        if rows == 1:
            raise TaggerError(
                f"Even one row does not fit the free memory of {self.args.device}. Set a smaller window, "
                "frozen_layers, lora_rank or trainer.gradient_checkpointing, or choose a smaller --model."
            )
        self._most_rows = (rows + 1) // 2
        log.warning(f"Note: out of memory. Each batch is now run {self._most_rows} rows at a time, to the same effect.")
