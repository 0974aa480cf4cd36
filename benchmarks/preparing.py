"""Time and peak memory of `train` up to the end of one step, at one and at ten million words."""

import os
import tempfile
from pathlib import Path

from benchmarks.generated import write_corpus
from benchmarks.measuring import Table, run_python
from benchmarks.reading import SIZES

_ENCODER = "import sys, benchmarks.generated as g; g.write_encoder(sys.argv[1], hidden_size=48, num_hidden_layers=1)"


def run() -> Table:
    rows = [["First run"], ["Again, from the cache"]]
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HF_DATASETS_CACHE"] = folder
            data, model = Path(folder, "a.conll"), Path(folder, "encoder")
            write_corpus(data, size)
            run_python("-c", _ENCODER, model)  # Not here, as a child's peak memory starts from its parent's.
            flags = ["--train", data, "--model", model, "--output", Path(folder, "run"), "--overwrite"]
            for row in rows:
                done = run_python("-m", "hf_tagger", "train", *flags, "--set", "trainer.max_steps=1")
                row.append(f"{done.seconds:.0f} s, {done.megabytes:,.0f} MB")
    return [["Job", *(f"{size:,} words" for size in SIZES)], *rows]
