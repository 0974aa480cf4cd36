"""Tagging the texts of concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.inference.pipeline import Pipeline

_BATCH_CHARACTERS = 16_000
"""Enough to fill the model's batches. More would only make the first request wait for the last."""


class _Job(NamedTuple):
    texts: Sequence[str]
    reply: "asyncio.Future[list[Sentence]]"


class Batcher:
    """Whatever arrives while the model is busy is its next batch, so a lone request never waits."""

    def __init__(self, tagger: Pipeline, most_waiting: int) -> None:
        self._tagger, self._most_waiting = tagger, most_waiting
        self._waiting: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._working: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._working is not None and not self._working.done()

    async def tag(self, texts: Sequence[str]) -> list[Sentence]:
        """Raises `asyncio.QueueFull` if too many requests are waiting."""
        if len(self._waiting) >= self._most_waiting:
            raise asyncio.QueueFull
        self._waiting.append(job := _Job(texts, asyncio.get_running_loop().create_future()))
        if not self.is_busy:
            self._working = asyncio.create_task(self._work())
        return await job.reply

    async def _work(self) -> None:
        while self._waiting:
            jobs, size = [], 0
            while self._waiting and size < _BATCH_CHARACTERS:
                jobs.append(self._waiting.popleft())
                size += sum(len(text) + 1 for text in jobs[-1].texts)
            await self._answer(jobs)

    async def _answer(self, jobs: list[_Job]) -> None:
        sentences = (Sentence((), text=text, from_text=True) for job in jobs for text in job.texts)
        try:
            found = await asyncio.wrap_future(self._thread.submit(lambda: iter(list(self._tagger.predict(sentences)))))
        except Exception as error:
            if len(jobs) == 1:
                with suppress(asyncio.InvalidStateError):
                    jobs[0].reply.set_exception(error)
                return
            for job in jobs:  # Only the request that caused it is to fail.
                await self._answer([job])
            return
        for job in jobs:
            with suppress(asyncio.InvalidStateError):  # It was cancelled.
                job.reply.set_result(list(islice(found, len(job.texts))))
