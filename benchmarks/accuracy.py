"""Test F1 and training time of whole runs with roberta-base. On two cores this takes hours."""

import json
import tempfile
from pathlib import Path

from benchmarks.measuring import Table, corpora, run_python
from hf_tagger.training.defaults import ENGLISH_ENCODER


def compare(title: str, model: str, train: Path, dev: Path, test: Path) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        done = run_python("-m", "benchmarks.stock_training", model, train, folder, "tuned", 3, test)
        stock = json.loads(done.output.splitlines()[-1])
        results = {"Tuned stock": (stock["f1"], stock["seconds"], done.megabytes)}
        flags = ["--model", model, "--train", train, "--dev", dev, "--test", test, "--output", folder, "--overwrite"]
        for name, recipe in (("hf_tagger, `fast`", ["fast"]), ("hf_tagger, defaults", [])):
            done = run_python("-m", "hf_tagger", "train", *recipe, *flags)
            metrics = json.loads(Path(folder, "metrics.json").read_bytes())
            results[name] = metrics["test"]["f1"], metrics["train"]["seconds"], done.megabytes
    rows = []
    for name, (f1, seconds, memory) in results.items():
        sooner = f"{stock['seconds'] / seconds:.2f}" if f1 >= stock["f1"] - 0.003 else "F1 not reached"
        rows.append([title, name, f"{100 * f1:.2f}", f"{seconds:,.0f}", sooner, f"{memory:,.0f}"])
    return rows


def run() -> Table:
    rows = [["Corpus", "Trainer", "Test F1", "Seconds", "Times sooner", "Peak memory, MB"]]
    for title, folder, suffix in (("WNUT-17", "wnut17", "conll"), ("BC5CDR", "bc5cdr", "tsv")):
        files = (corpora() / folder / f"{split}.{suffix}" for split in ("train", "dev", "test"))
        rows += compare(title, ENGLISH_ENCODER, *files)
    return rows
