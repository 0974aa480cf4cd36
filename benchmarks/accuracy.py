"""Test F1 and training time of whole runs with roberta-base. On two cores a corpus takes half an hour or more."""

import json
import tempfile
from pathlib import Path

import hf_tagger
from benchmarks.measuring import Table, corpora, run_python
from hf_tagger.training.defaults import ENGLISH_ENCODER

_STOCK_EPOCHS = 3


def run(corpus: str) -> Table:
    train, dev, test = (next((corpora() / corpus).glob(f"{split}.*")) for split in ("train", "dev", "test"))
    words = sum(len(sentence.words) for sentence in hf_tagger.read_corpus(train))
    with tempfile.TemporaryDirectory() as folder:
        done = run_python(
            "-m", "benchmarks.stock_training", ENGLISH_ENCODER, train, folder, "tuned", _STOCK_EPOCHS, test
        )
        stock = json.loads(done.output.splitlines()[-1])
        speed = _STOCK_EPOCHS * words / stock["seconds"]
        results = {"Tuned stock": (stock["f1"], stock["seconds"], speed, done.megabytes)}
        flags = ["--model", ENGLISH_ENCODER, "--train", train, "--dev", dev, "--test", test, "--output", folder]
        for name, recipe in (("hf_tagger, `fast`", ["fast"]), ("hf_tagger, defaults", [])):
            done = run_python("-m", "hf_tagger", "train", *recipe, *flags, "--overwrite")
            metrics = json.loads(Path(folder, "metrics.json").read_bytes())
            own = metrics["train"]
            results[name] = metrics["test"]["f1"], own["seconds"], own["words_per_second"], done.megabytes
    rows = [["Trainer", "Test F1", "Seconds", "Times sooner", "Words a second", "Peak memory, MB"]]
    for name, (f1, seconds, speed, memory) in results.items():
        sooner = f"{stock['seconds'] / seconds:.2f}" if f1 >= stock["f1"] - 0.003 else "F1 not reached"
        rows.append([name, f"{100 * f1:.2f}", f"{seconds:,.0f}", sooner, f"{speed:,.0f}", f"{memory:,.0f}"])
    return rows
