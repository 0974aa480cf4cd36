"""An int8 export of a base model through each interface, and what the work around the model costs."""

import asyncio
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp
import numpy as np

import hf_tagger
from benchmarks.measuring import Table, corpora, fastest, run_python
from benchmarks.models import STOCK_TAGGER, exported
from hf_tagger.inference.onnx_backend import OnnxBackend
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.modeling.location import read_config

_CLIENTS = 64


class _WithoutModel(OnnxBackend):
    """Does all but run the graph. One word in ten starts a span."""

    def emissions(self, rows: Any) -> Any:
        words = np.arange(self.encoder.collate(rows)["is_word"].sum())
        return 9 * np.eye(len(self.settings.tags), dtype=np.float32)[(words % 10 == 0).astype(int)]


async def _ask_all(url: str, texts: list[str]) -> None:
    waiting = iter(texts)

    async def client(session: aiohttp.ClientSession) -> None:
        for text in waiting:
            async with session.post(url, json={"inputs": text}) as reply:
                assert all(text[one["start"] : one["end"]] == one["word"] for one in await reply.json())

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(_CLIENTS)))


def _rules(texts: list[str]) -> list[dict[str, Any]]:
    draws, words = random.Random(0), sorted({word for text in texts for word in text.split()})
    phrases = [" ".join(draws.choices(words, k=draws.randint(2, 3))) for _ in range(99_900)]
    return [{"label": "TERM", "phrases": [*phrases, *draws.sample(words, 100)]}]


def run() -> Table:
    folder = exported(STOCK_TAGGER, int8=True)
    texts = [sentence.located()[0] for sentence in hf_tagger.read_corpus(corpora() / "uner-en-ewt" / "dev.iob2")[::2]]
    words, predict = len(" ".join(texts).split()), ["-m", "hf_tagger", "predict", folder]
    start = median(run_python(*predict, "--text", "Mira left Oslo.").seconds for _ in range(7))
    rows = [["Measure", "Result"], ["`predict --text`, start to exit", f"{start:.2f} s"]]

    def without_model() -> Pipeline:
        return Pipeline(_WithoutModel(str(folder), read_config(str(folder))))

    command = [sys.executable, "-m", "hf_tagger", "serve", str(folder), "--port", "0"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        try:
            url = server.stderr.readline().split()[-1]
            (file := Path(scratch, "texts.txt")).write_text("\n".join(texts), encoding="utf-8")
            jobs = {
                "Python": partial(hf_tagger.pipeline(folder), texts),
                "Python, with 100,000 phrases": partial(hf_tagger.pipeline(folder, rules=_rules(texts)), texts),
                "`predict` on a file, start to exit": partial(run_python, *predict, file, "--format", "text"),
                f"`serve`, {_CLIENTS} clients": lambda: asyncio.run(_ask_all(url, texts)),
            }
            seconds = fastest(list(jobs.values()), 2)
        finally:
            server.terminate()
    for name, own in zip(jobs, seconds, strict=True):
        rows.append([name, f"{words / own:,.0f} words a second ({seconds[0] / own:.0%})"])

    def around_model(given: Any) -> float:
        tagger, began = without_model(), time.perf_counter()  # A new one has no word's pieces cached.
        tagger(given)
        return time.perf_counter() - began

    rows.append(["All but the model, as a share of Python's time", f"{around_model(texts) / seconds[0]:.1%}"])
    for size in (1, 10):
        text = (" ".join(texts) * 200)[: size * 1_000_000]
        rows.append([f"All but the model, on one text of {size} MB", f"{around_model(text):.1f} s"])
    return rows
