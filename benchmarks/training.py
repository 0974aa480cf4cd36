"""Training speed and peak memory with roberta-base: one epoch over an even sample of WNUT-17's training data."""

import json
import tempfile
from pathlib import Path

import hf_tagger
from benchmarks.measuring import Table, corpora, run_python
from hf_tagger.training.defaults import ENGLISH_ENCODER

EVERY = 8


def run() -> Table:
    sample = hf_tagger.read_corpus(corpora() / "wnut17" / "train.conll")[::EVERY]
    words = sum(len(sentence.words) for sentence in sample)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        data, dev, output = (Path(folder, name) for name in ("train.conll", "dev.conll", "run"))
        hf_tagger.convert(sample, data)
        hf_tagger.convert(sample[:100], dev)
        for title, setting in (("Stock defaults", "defaults"), ("Tuned stock", "tuned")):
            done = run_python("-m", "benchmarks.stock_training", ENGLISH_ENCODER, data, output, setting, 1)
            results[title] = words / json.loads(done.output.splitlines()[-1])["seconds"], done.megabytes
        # The batch is the one that the whole corpus gets by default.
        flags = ["--train", data, "--dev", dev, "--output", output, "--epochs", 1, "--set", "batch_pieces=512"]
        done = run_python("-m", "hf_tagger", "train", *flags)
        ours = json.loads((output / "metrics.json").read_bytes())["train"]["words_per_second"]
        results["hf_tagger"] = ours, done.megabytes
    rows = [
        [title, f"{speed:,.0f}", f"{ours / speed:.2f}", f"{memory:,.0f}"] for title, (speed, memory) in results.items()
    ]
    return [["Trainer", "Words a second", "hf_tagger's speed over it", "Peak memory, MB"], *rows]
