"""Turning Ctrl-C and SIGTERM into a request to stop at the next safe moment."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class StopRequest:
    def __init__(self) -> None:
        self.signal = 0
        self._since = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        # Only the main thread can take signals, and one that the caller ignores, as in a background job, stays ignored.
        is_main = threading.current_thread() is threading.main_thread()
        taken = [n for n in (signal.SIGINT, signal.SIGTERM) if is_main and signal.getsignal(n) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._receive) for number in taken}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _receive(self, number: int, frame: object) -> None:
        if not self.signal:
            self.signal, self._since = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() > self._since + 1:
            # A second Ctrl-C does not wait. One that comes at once is only a launcher passing on the first.
            raise KeyboardInterrupt


def stop_as(number: int) -> NoReturn:
    """End the way the signal would have."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
