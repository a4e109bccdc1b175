"""Someone at the panel, in Chromium: for its tests, its benchmark and its picture in the docs."""

import math
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import program

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The page announces each frame that it has drawn, in an object that the next message will change.
LISTENER = "document.addEventListener('drawn', ({detail}) => { window.shown = { ...detail }; })"
SQUARE = [(3.5, 3.5), (16.5, 3.5), (16.5, 16.5), (3.5, 16.5), (3.5, 3.5)]
CIRCLE = [
    (10 + 6 * math.cos(n * math.pi / 10), 10 + 6 * math.sin(n * math.pi / 10)) for n in range(21)
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
        yield browser
        browser.close()


class Visitor:
    """One tab. `faults` collects its errors, and `requests` every address that it asks for."""

    def __init__(self, browser, url, size=(1440, 900), scale=1):
        viewport = {"width": size[0], "height": size[1]}
        self.page = page = browser.new_page(viewport=viewport, device_scale_factor=scale)
        self.faults, self.requests = [], []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("request", lambda request: self.requests.append(request.url))
        page.add_init_script(LISTENER)
        page.goto(url)
        self.until("frame")

    def until(self, condition):
        """Wait until a JavaScript condition holds of what is drawn."""
        names = "frame, machine, scope, curve, own"
        check = (
            f"() => {{ const {{ {names} }} = window.shown ?? {{}}; return frame && {condition} }}"
        )
        self.page.wait_for_function(check)

    @property
    def frame(self):
        return self.page.evaluate("shown.frame")

    def text(self, name):
        return self.page.text_content(f"#{name}")

    def key(self, label):
        return self.page.locator("#keys").get_by_role("button", name=label, exact=True)

    def hold(self, label, seconds=0.0):
        """Hold a key, and wait until the trial is entered."""
        trials = self.frame["trials"]
        self.key(label).click(delay=1000 * seconds)
        self.until(f"frame.trials > {trials}")

    def cell(self, board, across, down):
        """The place on the screen of a point of a 20 x 20 board, given in cells."""
        box = self.page.locator(f"#{board}").bounding_box()
        pitch = (min(box["width"], box["height"]) - 8) / 20
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return middle[0] + (across - 10) * pitch, middle[1] + (down - 10) * pitch

    def draw(self, points):
        """Draw on blank switches."""
        mouse = self.page.mouse
        self.page.click("#clear")
        self.until("frame.guide.news == 'The card is blank.'")
        mouse.move(*self.cell("switches", *points[0]))
        mouse.down()
        for point in points[1:]:
            mouse.move(*self.cell("switches", *point))
        mouse.up()
        self.until("frame.guide.news.startsWith('For your card')")
        self.page.wait_for_timeout(150)

    def pace(self, name):
        self.page.click(f"[data-pace={name}]")
