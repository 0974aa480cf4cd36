"""Accuracy, size and speed of each architecture's recipe. On two cores a group takes from 10 to 90 minutes."""

import json
import re
from functools import partial

import hf_tagger
from benchmarks.measuring import Table, corpora, fastest, run_python
from benchmarks.models import RUNS, SMALL_ENCODER, exported

_UNBIASED = ["--set", "span_bias=0"]  # Where decoders are compared, as not every one can have a bias.
_SHORT = ["--model", SMALL_ENCODER, "--epochs", 3, "--set", "trainer.eval_strategy=no", *_UNBIASED]
_CLASSIC = ("bilstm-crf", "bilstm-cnn-crf", "stack-lstm", "id-cnn")
_GROUPS = {
    "classic": ("conll2000", {f"`{name}`": [name, *_UNBIASED] for name in _CLASSIC}),
    "views": (
        "conll2000",
        {"`mvcrf`": ["mvcrf"], "`mvcrf`, views only concatenated": ["mvcrf", "--set", "view_agreement=0"]},
    ),
    "segments": ("bc5cdr", {f"`--decoder {name}`": ["--decoder", name, *_SHORT] for name in ("crf", "semi-crf")}),
    "roles": ("propbank-ewt", {f"`{name}`": [name] for name in ("srl", "srl-bilstm")}),
}
_TIMED_WORDS = 10_000


def run(group: str) -> Table:
    corpus, systems = _GROUPS[group]
    test = hf_tagger.read_corpus(corpora() / corpus, split="test")
    sample = test[:: sum(len(one.words) for one in test) // _TIMED_WORDS]
    words = sum(len(one.words) for one in sample)
    rows = [["Recipe", "Dev F1", "Test F1", "MB", "Words a second", "As an int8 export"]]
    for title, flags in systems.items():
        folder = RUNS / "-".join(re.findall(r"\w+", f"{corpus} {title}"))
        run_python("-m", "hf_tagger", "train", *flags, "--train", corpora() / corpus, "--output", folder, "--resume")
        metrics, taggers = json.loads((folder / "metrics.json").read_bytes()), [hf_tagger.pipeline(folder)]
        if group == "classic" and "stack-lstm" not in flags:
            taggers.append(hf_tagger.pipeline(exported(folder, True, "--data", corpora() / corpus / "train.txt")))
        seconds = fastest([partial(lambda tagger: list(tagger.predict(sample)), tagger) for tagger in taggers], 3)
        size = sum(file.stat().st_size for file in folder.iterdir() if file.is_file()) / 1e6
        row = [title, *(f"{100 * metrics[split]['f1']:.2f}" for split in ("dev", "test")), f"{size:,.0f}"]
        rows.append([*row, *(f"{words / own:,.0f}" for own in seconds)])
    width = max(map(len, rows[1:]))
    return [[*row, ""][:width] for row in rows]
