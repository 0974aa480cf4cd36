"""Steady-state speed on the best device at hand, with random weights of roberta-base's shape and no network."""

import gc
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

import hf_tagger
from benchmarks.generated import write_corpus, write_encoder
from benchmarks.measuring import Table, fastest
from benchmarks.stock_training import stock_trainer
from hf_tagger.modeling.folder import save_tagger
from hf_tagger.modeling.hardware import DTYPES, best_device, choose_precision
from hf_tagger.training.data import load_data
from hf_tagger.training.preparing import prepare
from hf_tagger.training.recipe_files import load_recipe

DEVICE = best_device()
_ON_GPU = {
    "Training, 4,096 pieces a step": {"batch_pieces": 4096},
    "Training, with CUDA graphs": {"trainer.torch_compile_mode": "reduce-overhead"},
}


def _wait() -> None:
    if DEVICE.type != "cpu":
        torch.accelerator.synchronize()


class _LastEpoch(transformers.TrainerCallback):
    """The epochs before it take the compiling and the warming up."""

    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        _wait()
        self._began = time.perf_counter()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        _wait()
        self.seconds = time.perf_counter() - self._began


def _epoch_seconds(trainer: Any, fit: Any) -> float:
    trainer.add_callback(clock := _LastEpoch())
    fit()
    return clock.seconds


def _crf_seconds(trainer: Any) -> float:
    """The decoder's loss and gradient over one epoch's batches, uncompiled."""
    decoder, batches = trainer.tagger.decoder, list(trainer.get_train_dataloader())

    def epoch() -> None:
        for batch in batches:
            emissions = torch.randn(*batch["labels"].shape, len(decoder.tags), device=DEVICE, requires_grad=True)
            decoder(
                emissions, *(batch[name] for name in ("labels", "is_word", "is_first", "opens", "closes"))
            ).backward()
        _wait()

    return fastest([epoch], 3)[0]


def run() -> Table:
    on_cpu = DEVICE.type == "cpu"
    rows = [[f"Words a second on {DEVICE.type}", "Tuned stock", "hf_tagger", "Times as fast", "The CRF's share"]]
    with tempfile.TemporaryDirectory() as name:
        data, dev, encoder, output = (Path(name, part) for part in ("a.conll", "b.conll", "encoder", "run"))
        write_corpus(data, 1800 if on_cpu else 100_000)
        write_corpus(dev, 100)
        write_encoder(encoder)
        corpus = hf_tagger.read_corpus(data)
        words = sum(len(sentence.words) for sentence in corpus)

        def add(title: str, theirs: float, ours: float, share: str) -> None:
            rows.append([title, f"{words / theirs:,.0f}", f"{words / ours:,.0f}", f"{theirs / ours:.2f}", share])

        trainer: Any = stock_trainer(str(encoder), corpus, name, "tuned", 2)
        stock = _epoch_seconds(trainer, trainer.train)
        usual = {"train": data, "dev": dev, "model": encoder, "output": output, "epochs": 2, "batch_pieces": 512}
        for title, settings in {"Training": {}, **({} if on_cpu else _ON_GPU)}.items():
            del trainer
            gc.collect()
            recipe = load_recipe(None, usual | settings)
            trainer = prepare(recipe, load_data(recipe))
            seconds = _epoch_seconds(trainer, partial(trainer.fit, None))
            add(title, stock, seconds, "" if trainer.args.torch_compile else f"{_crf_seconds(trainer) / seconds:.1%}")

        save_tagger(trainer.tagger, output)
        texts = sorted((sentence.located()[0] for sentence in corpus), key=len)
        options = {"device": DEVICE, "dtype": DTYPES[choose_precision("auto", DEVICE)], "batch_size": 32}
        tuned = transformers.pipeline("token-classification", str(output), aggregation_strategy="first", **options)
        add("Tagging", *fastest([partial(tagger, texts) for tagger in (tuned, hf_tagger.pipeline(output))], 2), "")
    return rows
