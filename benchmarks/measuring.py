"""Clocks and memory gauges that the benchmarks share."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

Table = list[list[str]]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run_benchmark(name: str) -> Table:
    module, *parts = name.split(":")
    return importlib.import_module(f"benchmarks.{module}").run(*parts)


def run_python(*arguments: object) -> Run:
    """Run Python in a process of its own, so that the peak memory is that job's alone."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{arguments} failed:\n{errors.read()[-3000:]}")
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read())


def fastest(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each job's best time. They take turns, so that a slow moment of the machine falls on all."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            own.append(time.perf_counter() - began)
    return [min(own) for own in times]


def corpora() -> Path:
    if not os.environ.get("HF_TAGGER_CORPORA"):
        raise FileNotFoundError("HF_TAGGER_CORPORA does not name the folder of public corpora")
    return Path(os.environ["HF_TAGGER_CORPORA"])
