"""The routes: the page's files, one WebSocket, a picture coming in and a deck going out."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import PlainTextResponse

from mark1.cards import write_deck
from mark1.errors import InputError
from mark1.frontpanel.guards import PAGE_HEADERS, OwnPageOnly
from mark1.frontpanel.hub import Hub

PAGE = Path(__file__).with_name("page")
MEDIA = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
MAX_UPLOAD_BYTES = 25_000_000
MAX_MESSAGE_BYTES = 100_000


def build_app(hub: Hub) -> FastAPI:
    # Read once, so that a request picks among these and never names a path.
    files = {
        file.name: (file.read_bytes(), MEDIA[file.suffix])
        for file in PAGE.iterdir()
        if file.suffix in MEDIA
    }

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as tasks:
            clock = tasks.create_task(hub.keep_time())
            yield
            clock.cancel()

    app = FastAPI(lifespan=running, openapi_url=None)
    app.add_middleware(OwnPageOnly)

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return PlainTextResponse(str(error), 400, PAGE_HEADERS)

    @app.websocket("/socket")
    async def converse(socket: WebSocket) -> None:
        await socket.accept()
        sending = asyncio.create_task(_send_updates(hub, socket))
        try:
            with suppress(WebSocketDisconnect):
                await _take_actions(hub, socket)
        finally:
            sending.cancel()
            hub.leave(socket)

    @app.post("/picture")
    async def take_picture(request: Request) -> Response:
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_UPLOAD_BYTES:
                limit = f"The picture is over {MAX_UPLOAD_BYTES / 1e6:.0f} MB. Scale it down."
                return PlainTextResponse(limit, 413, PAGE_HEADERS)
        await hub.drop(bytes(data))
        return Response(status_code=204)

    @app.get("/my-cards.npz")
    async def give_deck() -> Response:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "deck.npz")
            write_deck(hub.console.own_deck(), file)
            return Response(file.read_bytes(), 200, PAGE_HEADERS, "application/octet-stream")

    @app.get("/{name:path}")
    async def give_file(name: str) -> Response:
        if (found := files.get(name or "index.html")) is None:
            return PlainTextResponse("The panel has no such file.", 404, PAGE_HEADERS)
        return Response(found[0], 200, PAGE_HEADERS, found[1])

    return app


async def _send_updates(hub: Hub, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        async with aclosing(hub.updates()) as updates:
            async for text in updates:
                await socket.send_text(text)


async def _take_actions(hub: Hub, socket: WebSocket) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            if notice := await hub.act(message.get("text") or message.get("bytes") or "", socket):
                await socket.send_json({"notice": {"text": notice, "isError": False}})
        except InputError as error:
            await socket.send_json({"notice": {"text": str(error), "isError": True}})
        # Frames must go out even while actions queue up.
        await asyncio.sleep(0)
