"""The page in Chromium, worked with a mouse and a keyboard."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mark1
from frontpanel.visitor import CIRCLE, SQUARE

LIT_SHARE = """canvas => {
  const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((byte, at) => at % 4 == 0 && byte > 200).length / (data.length / 4);
}"""
MISFITS = """() => [document.documentElement, ...document.querySelectorAll(
    '#news, #advice, #keys, h2, figcaption, #counters output, #transport button')]
  .filter(box => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 3)
  .map(box => box.id || box.textContent.slice(0, 40))"""


def test_draw_teach_and_see_the_answer_change_then_keep_the_cards_and_the_run(visit, served):
    visitor = visit()
    page, monitor = visitor.page, visitor.page.locator("#monitor")
    # There is no label before the first card is in either, and relays take time to drop out.
    visitor.until("frame.guide.key")
    page.click("#clear")
    visitor.until("frame.label === null && !/[^\\0]/.test(atob(frame.sLamps))")
    assert monitor.evaluate(LIT_SHARE) == 0
    visitor.draw(SQUARE)
    assert monitor.evaluate(LIT_SHARE) > 0.1
    assert visitor.text("answer") == "circle"
    visitor.hold("square", 0.3)
    assert visitor.text("answer") == visitor.text("twin-answer") == "square"
    visitor.draw(CIRCLE)
    assert visitor.text("answer") == "square"
    visitor.hold("circle", 0.3)
    while visitor.text("answer") != "circle":
        visitor.hold("circle", 0.3)

    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("mine.npz")
    assert mark1.run(cards="mine.npz", overrides={"training.trials": 30}).summary["accuracy"] == 1
    assert np.load("mine.npz")["labels"].tolist() == ["square", "circle"]

    page.click("#save")
    page.get_by_text("Saved in runs").wait_for()
    saved = mark1.load(served.saved[0])
    assert np.array_equal(saved.weights, served.console.machines.trial.machine.pots.weights)


def test_a_reload_and_a_second_tab_show_the_same_machine(visit):
    first = visit()
    first.draw(SQUARE)
    first.page.keyboard.press("s")
    first.until("frame.trials == 1 && frame.needles[0] == 15")
    before = first.frame
    first.page.reload()
    first.until("frame")
    second = visit()
    for name in ("card", "pots", "clock", "answer"):
        assert first.frame[name] == second.frame[name] == before[name]
    second.page.locator("#tray button:not(.own)").first.click()
    first.until("frame.label == 'circle'")


def test_labels_stay_text_and_a_picture_can_be_brought_in(visit):
    visitor = visit()
    page, labels = visitor.page, ["<b>bold</b>", "<img src=x>", "=1+1"]
    page.click("#relabel")
    page.fill("#labels", ", ".join(labels))
    page.keyboard.press("Enter")
    visitor.until("machine.name == 'own-labels'")
    assert page.locator("#keys button").all_text_contents() == labels

    sheet = Image.new("L", (300, 300), 255)
    ImageDraw.Draw(sheet).ellipse((40, 40, 260, 260), outline=0, width=45)
    sheet.save("ring.png")
    page.set_input_files("#file", "ring.png")
    visitor.until("frame.guide.news.startsWith('For your card')")
    visitor.hold(labels[1])
    assert visitor.text("answer") == labels[1]
    assert page.locator("#tray .own").all_text_contents() == [labels[1]]
    assert page.locator("img, b:not(h2 > b)").count() == 0


def test_watch_a_scenario_turn_its_controls_and_probe_its_parts(visit, served):
    visitor = visit()
    page = visitor.page
    page.select_option("#scenario", "eight-letters")
    visitor.until("machine.name == 'eight-letters' && frame.pace == 'real'")
    visitor.pace("fast")
    visitor.until("frame.trials > 30 && curve.length > 3")
    visitor.pace("pause")
    visitor.until("frame.pace == 'pause'")
    trials = visitor.frame["trials"]
    page.locator("#rate").fill("1000")
    page.locator("#pulse").fill("0")
    visitor.until("Math.round(frame.controls.rate) == 3000 && frame.controls.pulse == 0.01")
    visitor.pace("step")
    visitor.until(f"frame.pace == 'pause' && frame.trials == {trials + 1}")

    page.mouse.click(*visitor.cell("monitor", 7.5, 3.5))
    visitor.until("scope.traces[0].name == 'cell[3,7].ohms'")
    page.mouse.click(*visitor.cell("retina", 7.5, 3.5))
    visitor.until("scope.traces[0].name == 'cell[16,12].ohms'")
    page.locator("#meters button").nth(2).click()
    visitor.until("scope.traces[0].name == 'r[2].volts' && frame.potsOf == 2")
    page.locator("#units").click(position={"x": 10, "y": 8})
    visitor.until("scope.traces[0].name == 'a[0].volts'")
    page.get_by_text("10 excite, 10 inhibit").wait_for()
    page.locator("#units").click(position={"x": 10, "y": 22})
    visitor.until("scope.traces[0].name == 'pot[0,2].position'")


@pytest.mark.parametrize("size", [(1366, 657), (1366, 768), (1440, 900), (1920, 1080)])
def test_everything_fits_the_screen_in_the_machines_order(visit, size):
    visitor = visit(size=size)
    visitor.until("frame.guide.key")
    assert visitor.page.evaluate(MISFITS) == []
    names = ("card", "monitor", "plugboard", "units", "meters", "switches")
    *row, switches = (visitor.page.locator(f"#{name}").bounding_box() for name in names)
    assert [box["x"] for box in row] == sorted(box["x"] for box in row)
    assert (switches["x"], switches["y"] > row[1]["y"]) == (row[1]["x"], True)
    visitor.page.select_option("#scenario", "alphabet")
    visitor.until("machine.labels.length == 26")
    assert visitor.page.evaluate(MISFITS) == []
