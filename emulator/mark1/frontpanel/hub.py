"""Between the console and the open pages: it keeps time, takes actions and publishes views.

Everything runs on one event loop. Only saving and decoding pictures go to a thread.
"""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from mark1.cards import picture_from_bytes
from mark1.cards.deck import MAX_LABELS
from mark1.errors import InputError
from mark1.frontpanel import views
from mark1.frontpanel.actions import Actions
from mark1.frontpanel.console import Console
from mark1.frontpanel.lessons import FIRST_LESSON
from mark1.frontpanel.saving import save_run
from mark1.shell import command
from mark1.store import Setup

FRAME_S, STILL_FRAME_S = 1 / 50, 0.1
# After a stall, such as a laptop's sleep, the machine loses the time and does not leap.
LONGEST_TICK_S = 0.25
# A trace is long, so one that keeps changing is sent only this often; less so flat out.
SCOPE_EVERY_S, FAST_SCOPE_EVERY_S = 0.1, 0.5


class Hub:
    """`sections` holds the latest JSON of each view; `saved` lists the folders written."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.sections: dict[str, str] = {}
        self.saved: list[Path] = []
        self._sources: dict[str, object] = {}
        self._pages: set[asyncio.Event] = set()
        self._key_holder: object = None
        self._traced: tuple[object, ...] = ()
        self._traced_at = 0.0
        self._busy, self._stirred = asyncio.Lock(), asyncio.Event()
        cards = console.deal, console.pick, console.draw, console.clear
        keys = console.press, console.release, console.run, console.pause
        knobs = console.turn, console.input, console.probe
        # These write a run folder, or may have to first.
        saving = self.save, self.restart, self.load, self.labels
        self._actions = Actions(*cards, *keys, *knobs, *saving)
        self.publish()

    async def keep_time(self) -> None:
        """The machine's clock runs while a page is open."""
        last, is_still = time.monotonic(), False
        while True:
            if is_still:
                self._stirred.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stirred.wait(), STILL_FRAME_S)
                    last = time.monotonic()
            await asyncio.sleep(max(last + FRAME_S - time.monotonic(), 0.002))
            now, frame = time.monotonic(), self.sections["frame"]
            if self._pages and not self._busy.locked():
                self.console.tick(min(now - last, LONGEST_TICK_S))
                self.publish()
            last, is_still = now, frame == self.sections["frame"]

    async def updates(self) -> AsyncGenerator[str, None]:
        """Messages for one page: everything, then what changes. A slow page skips frames."""
        changed, sent = asyncio.Event(), dict[str, str]()
        self._pages.add(changed)
        try:
            while True:
                changed.clear()
                new = {name: text for name, text in self.sections.items() if sent.get(name) != text}
                sent |= new
                if new:
                    yield "{" + ",".join(f'"{name}":{text}' for name, text in new.items()) + "}"
                await changed.wait()
        finally:
            self._pages.discard(changed)

    async def act(self, message: str | bytes, page: object) -> str | None:
        """Carry out a message from `page`. Return what to tell it, if anything."""
        async with self._busy:
            name, notice = await self._actions.call(message)
            self._key_holder = page if name == "press" else self._key_holder
            self.publish(is_urgent=True)
            return notice

    async def restart(self) -> str | None:
        return await self._replace(self.console.machines.first, watch=False)

    async def load(self, scenario: str) -> str | None:
        setup = self.console.lessons.named(scenario)
        return await self._replace(setup, watch=scenario != FIRST_LESSON.stem)

    async def labels(
        self, labels: Annotated[list[str], Field(max_length=MAX_LABELS)]
    ) -> str | None:
        return await self._replace(self.console.lessons.with_labels(labels), watch=False)

    async def drop(self, data: bytes) -> None:
        """Show an uploaded picture."""
        async with self._busy:
            deck = self.console.deck
            shape = self.console.machines.first.settings.shape
            self.console.drop(
                await asyncio.to_thread(picture_from_bytes, data, shape, treatment=deck.treatment)
            )
            self.publish()

    def leave(self, page: object) -> None:
        """A page that closes lets go of its key."""
        if self._key_holder is page:
            self.console.release()

    def publish(self, is_urgent: bool = False) -> None:
        """An urgent frame does not wait for a new trace, which the next will bring."""
        console, machines, deck = self.console, self.console.machines, self.console.deck
        is_new = self._renew("machine", machines, lambda: views.machine_view(console))
        self._renew("tray", deck, lambda: views.tray_view(deck))
        self._renew("own", console.own_cards, lambda: views.own_view(console))
        self._renew("curve", machines.curve, lambda: machines.curve)
        shown = machines.scope.part, machines.trial, machines.trial.machine.now
        every_s = FAST_SCOPE_EVERY_S if console.pace == "fast" else SCOPE_EVERY_S
        is_due = not is_urgent and time.monotonic() > self._traced_at + every_s
        if is_new or shown[:1] != self._traced[:1] or (is_due and shown != self._traced):
            self.sections["scope"] = _json(machines.scope.view())
            self._traced, self._traced_at = shown, time.monotonic()
        self.sections["frame"] = _json(views.frame_view(console))
        for changed in (self._stirred, *self._pages):
            changed.set()

    def _renew(self, name: str, source: object, view: Callable[[], Any]) -> bool:
        """Make a section again if the object that it is drawn from has been replaced."""
        if self._sources.get(name) is source:
            return False
        self._sources[name] = source
        self.sections[name] = _json(view())
        return True

    async def save(self) -> str:
        record, machines = self.console.record(), self.console.machines
        if not machines.session.trial:
            raise InputError("There is nothing to save yet. Teach it a card first.")
        try:
            path = await asyncio.to_thread(save_run, record)
        except OSError as error:
            raise InputError(f"The run could not be saved: {error.strerror}.") from None
        machines.saved_by_hand = machines.session.by_hand
        self.saved.append(path)
        explain = command("mark1", "explain", path, "--trial", "0")
        return f"Saved in {path}. To look into it: {explain}"

    async def _replace(self, setup: Setup, watch: bool) -> str | None:
        """Start another machine, but only once the teaching of this one is safe."""
        notice = None
        if self.console.machines.is_unsaved:
            await self.save()
            notice = f"Your teaching of the last machine is saved in {self.saved[-1]}."
        self.console.start(setup, watch)
        return notice


def _json(view: object) -> str:
    return json.dumps(view, separators=(",", ":"), allow_nan=False)
