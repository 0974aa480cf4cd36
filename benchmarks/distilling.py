"""Students of a roberta-base teacher on BC5CDR, each exported in int8. On two cores this takes an hour."""

import json
from functools import partial

import hf_tagger
from benchmarks import openvino_peer
from benchmarks.measuring import Table, corpora, fastest, run_python
from benchmarks.models import RUNS, exported, stock_pipeline

_EPOCHS = {"half": 2, "small": 3}


def run() -> Table:
    data, teacher, dev = corpora() / "bc5cdr", RUNS / "teacher", RUNS / "dev.conll"
    hf_tagger.convert(hf_tagger.read_corpus(data / "dev.tsv")[::8], dev)
    flags = ["--train", data / "train.tsv", "--dev", dev, "--set", "span_bias=0", "--resume"]
    brief = ["--set", "schedule=short", "--set", "frozen_layers=0.25"]
    run_python("-m", "hf_tagger", "train", *brief, *flags, "--test", data / "test.tsv", "--output", teacher)
    exports = {"Teacher, int8": exported(teacher, True, "--data", dev)}
    for student, epochs in _EPOCHS.items():
        own = ["--student", student, "--epochs", epochs, "--output", RUNS / student]
        run_python("-m", "hf_tagger", "distill", teacher, *flags, *own)
        exports[f"`{student}` student, int8"] = exported(RUNS / student, True, "--data", dev)

    test = hf_tagger.read_corpus(data / "test.tsv")
    texts = sorted((sentence.located()[0] for sentence in test[::24]), key=len)
    jobs = {"Teacher, tuned stock": partial(stock_pipeline(teacher, tuned=True), texts)}
    if openvino_peer.IS_INSTALLED:
        jobs["Teacher, OpenVINO int8, bare"] = openvino_peer.bare_int8(
            exported(teacher, False), list(map(str.split, texts))
        )
    taggers = {name: hf_tagger.pipeline(folder) for name, folder in {"Teacher": teacher, **exports}.items()}
    jobs |= {name: partial(tagger, texts) for name, tagger in taggers.items()}
    seconds, words = fastest(list(jobs.values()), 2), len(" ".join(texts).split())
    scores = {name: hf_tagger.evaluate(taggers[name], test) for name in exports}
    scores["Teacher"] = json.loads((teacher / "metrics.json").read_bytes())["test"]
    rows = [["Tagger", "Test F1", "Words a second", "Times tuned stock", "MB"]]
    for name, own in zip(jobs, seconds, strict=True):
        size = f"{(exports[name] / 'model.onnx').stat().st_size / 1e6:.0f}" if name in exports else ""
        f1 = f"{100 * scores[name]['f1']:.2f}" if name in scores else ""
        rows.append([name, f1, f"{words / own:,.0f}", f"{seconds[0] / own:.2f}", size])
    return rows
