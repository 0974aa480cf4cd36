"""Text in, entities out: `pipeline()` and its exports against the stock pipeline, with the same checkpoint."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import hf_tagger
from benchmarks import openvino_peer
from benchmarks.measuring import Table, corpora, fastest
from benchmarks.models import STOCK_TAGGER, exported, stock_pipeline


def _latencies(taggers: dict[str, Callable[[str], Any]], texts: list[str]) -> dict[str, float]:
    found = {}
    for name, tagger in taggers.items():
        times = []
        for text in texts:
            began = time.perf_counter()
            tagger(text)
            times.append(time.perf_counter() - began)
        found[name] = 1000 * median(times)
    return found


def run() -> Table:
    corpus = hf_tagger.read_corpus(corpora() / "uner-en-ewt" / "test.iob2")
    texts = [sentence.located()[0] for sentence in corpus[::8]]
    document = " ".join(sentence.located()[0] for sentence in corpus[1000:1200])
    stock, tuned = stock_pipeline(STOCK_TAGGER, tuned=False), stock_pipeline(STOCK_TAGGER, tuned=True)
    ours = {
        "`pipeline()`": hf_tagger.pipeline(STOCK_TAGGER, device="cpu"),
        "Export": hf_tagger.pipeline(exported(STOCK_TAGGER, int8=False)),
        "Export, int8": hf_tagger.pipeline(exported(STOCK_TAGGER, int8=True)),
    }
    taggers = {"Stock": stock, "Tuned stock": tuned, **ours}
    short = {name: partial(tagger, texts) for name, tagger in taggers.items()}
    short["Tuned stock"] = partial(tuned, sorted(texts, key=len))
    if openvino_peer.IS_INSTALLED:
        words = [sentence.words for sentence in corpus[::8]]
        short["OpenVINO int8, bare"] = openvino_peer.bare_int8(exported(STOCK_TAGGER, int8=False), words)
    # Without a stride the stock pipeline would tag only the document's start.
    long = {
        name: partial(tagger, document, **({} if name in ours else {"stride": 64})) for name, tagger in taggers.items()
    }

    def speeds(jobs: dict[str, Any], text: str) -> dict[str, float]:
        return {
            name: len(text.split()) / seconds
            for name, seconds in zip(jobs, fastest(list(jobs.values()), 2), strict=True)
        }

    many, one = speeds(short, " ".join(texts)), speeds(long, document)
    waits = _latencies(taggers, texts[:41])
    rows = [["Tagger", "One sentence, ms", f"{len(texts)} sentences, words a second", "One long text, words a second"]]
    for name in short:
        row = [f"{waits[name]:.1f} ({waits['Stock'] / waits[name]:.1f})" if name in waits else ""]
        row += [
            f"{own[name]:,.0f} ({own[name] / own['Tuned stock']:.2f})" if name in own else "" for own in (many, one)
        ]
        rows.append([name, *row])
    return rows
