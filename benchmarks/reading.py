"""Time and peak memory of reading and converting, at one and at ten million words."""

import tempfile
from pathlib import Path

from benchmarks.generated import write_corpus
from benchmarks.measuring import Table, run_python

SIZES = (1_000_000, 10_000_000)
_READ = "import hf_tagger, sys; hf_tagger.read_corpus(sys.argv[1])"


def run() -> Table:
    steps = [("conll", None), ("conll", "jsonl"), ("jsonl", "conllu"), ("conllu", "csv"), ("csv", "conll")]
    rows = [[f"`convert` .{source} to .{target}" if target else "`read_corpus` .conll"] for source, target in steps]
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder, "a.conll"), size)
            for row, (source, target) in zip(rows, steps, strict=True):
                files = [Path(folder, f"a.{suffix}") for suffix in (source, target)]
                done = run_python("-m", "hf_tagger", "convert", *files) if target else run_python("-c", _READ, files[0])
                row.append(f"{done.seconds:.1f} s, {done.megabytes:.0f} MB")
    return [["Job", *(f"{size:,} words" for size in SIZES)], *rows]
