"""The default model's data sheet, and the fit of a measured fade."""

import tempfile
from pathlib import Path

import mark1

FADE = "ms,kohms\n0,15\n10,36.7\n20,60.2\n50,142\n100,303\n200,685\n500,2000\n1000,4550\n"


def draw(folder: Path):
    mark1.curves(out=folder / "curves.png")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "fade.csv").write_text(FADE)
        mark1.fit(Path(scratch, "fade.csv"), lux=10, figure=folder / "fit.png")
