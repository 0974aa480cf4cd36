"""Binding an address, and serving on it until a signal comes."""

import asyncio
import ipaddress
import signal
import socket
from collections.abc import Callable
from typing import Any

import uvicorn

from hf_tagger.errors import TaggerError, first_line
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.inference.serving.app import create_app
from hf_tagger.log import log

_READING_SECONDS = 30


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Waits for the queue however long it is, but not for ever on a client that does not read its reply."""
        app: Any = self.config.app
        closing, idle = asyncio.create_task(super().shutdown(sockets)), 0
        while (await asyncio.wait([closing], timeout=1))[1]:
            idle = 0 if app.state.batcher.is_busy else idle + 1
            for connection in list(self.server_state.connections) if idle > _READING_SECONDS else ():
                connection.transport.abort()
        await closing


def serve(load: Callable[[], Pipeline], host: str, port: int, token: str | None, max_body: int, max_queue: int) -> None:
    """On SIGTERM or Ctrl-C, every request that was taken is answered before this returns."""
    with _bound(host, port, token) as listener:
        tagger = load()
        if needs := tagger.settings.needs:
            raise TaggerError(f"A request has only text, and this model also needs {needs[0]!r}. Use predict.")
        for _ in range(2):  # The second call loads the compiled decoder.
            tagger("Ready.")
        address, port = listener.getsockname()[:2]
        app = create_app(tagger, token, {"localhost", "127.0.0.1", "::1", host.lower(), address}, max_body, max_queue)
        # A client that reuses a connection just as it is closed loses its request, so idle ones are kept long.
        server = _Server(uvicorn.Config(app, log_level="warning", access_log=False, timeout_keep_alive=75))
        for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has finished.
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        listener.listen(server.config.backlog)
        log.info(f"Serving on http://{f'[{address}]' if ':' in address else address}:{port}")
        server.run([listener])


def _bound(host: str, port: int, token: str | None) -> socket.socket:
    """Not yet listening, so that clients are refused and not kept waiting while the model loads."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
        if token is None and not ipaddress.ip_address(address[0]).is_loopback:
            raise TaggerError(f"Other machines can reach {address[0]}, so it needs a token. Set HF_TAGGER_TOKEN.")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise TaggerError(f"Cannot serve on {host}:{port}: {cause}. Choose another --host or --port.") from None
    return listener
