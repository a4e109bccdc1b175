"""Pictures as users make them, for the tests of reading image files."""

import numpy as np
from PIL import Image, ImageDraw

STROKES = {
    "L": [[(0.275, 0.2), (0.275, 0.775), (0.75, 0.775)]],
    "X": [[(0.2, 0.2), (0.8, 0.8)], [(0.8, 0.2), (0.2, 0.8)]],
}


def pen(letter, side=400, width=3):
    """A letter's strokes: 1 where there is ink."""
    page = Image.new("L", (side, side))
    for stroke in STROKES[letter]:
        ImageDraw.Draw(page).line([(x * side, y * side) for x, y in stroke], 255, width)
    return np.asarray(page) / 255


def photograph(ink, *, darkness=0.7, shadow=False, desk=False):
    """`ink` on greyish paper that is lit from one side, with a camera's grain."""
    y, x = np.indices(ink.shape) / len(ink)
    sheet = 1 - darkness * ink
    if desk:
        sheet = np.where(np.maximum(abs(x - 0.5 + 0.05 * y), abs(y - 0.5)) > 0.42, 0.2, sheet)
    light = (0.85 - 0.3 * x) * np.where(shadow & (x + y > 1.3), 0.7, 1)
    grain = np.random.default_rng(0).normal(0, 0.01, ink.shape)
    return as_image(sheet * light + grain)


def as_image(grey):
    return Image.fromarray(np.rint(np.clip(grey, 0, 1) * 255).astype(np.uint8))


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def folder_of(images, labels, folder):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save(Image.fromarray(image), folder / label / f"{number:03}.png")
    return folder
