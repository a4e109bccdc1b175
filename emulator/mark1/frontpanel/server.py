"""The panel on a loopback port, served from a thread so that a notebook can start it too."""

import errno
import socket
import threading
from pathlib import Path
from typing import Self

import uvicorn

from mark1.errors import InputError, brief
from mark1.frontpanel.app import MAX_MESSAGE_BYTES, build_app
from mark1.frontpanel.console import Console
from mark1.frontpanel.hub import Hub
from mark1.frontpanel.lessons import Lessons
from mark1.frontpanel.saving import rescue_run

LOOPBACK = "127.0.0.1"


class Panel:
    """A panel that is being served at `url`. `saved` lists the run folders that it has written."""

    def __init__(self, lessons: Lessons, port: int) -> None:
        self._hub = Hub(Console(lessons))
        self.console, self.saved = self._hub.console, self._hub.saved
        config = uvicorn.Config(
            build_app(self._hub),
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
        )
        self._server = uvicorn.Server(config)
        listener = _listen(port)
        self.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        self._ended = threading.Event()
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()

    def wait(self) -> None:
        """Block while it is being served."""
        # A wait with no timeout cannot be interrupted on Windows.
        while not self._ended.wait(0.5):
            pass

    def stop(self) -> Path | None:
        """Close the port, then save any teaching that is not yet saved and return its folder."""
        self._server.should_exit = True
        self.wait()
        machines = self.console.machines
        if not machines.is_unsaved:
            return None
        self.saved.append(rescue_run(self.console.record()))
        machines.saved_by_hand = machines.session.by_hand
        return self.saved[-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"The front panel, {'stopped' if self._ended.is_set() else f'at {self.url}'}"

    def _serve(self, listener: socket.socket) -> None:
        try:
            with listener:
                self._server.run([listener])
        finally:
            self._ended.set()


def _listen(port: int) -> socket.socket:
    if isinstance(port, bool) or not isinstance(port, int) or not 0 <= port < 2**16:
        raise InputError(f"--port {brief(port)}: a port is a whole number from 0 to 65535.")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        fault = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise InputError(
            f"Port {port} {fault}. Choose another with --port, or --port 0 for any free one."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it small frames wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
