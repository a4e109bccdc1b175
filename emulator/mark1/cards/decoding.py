"""An image file's pixels as an upright grey picture."""

import struct
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageChops, ImageOps

from mark1.cards.fitting import Grey
from mark1.errors import InputError

MAX_PIXELS = 80_000_000
WORKING_PIXELS = 1024  # along the longer side; enough to keep a fine pen line
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)


def decoded(file: Path | BinaryIO, name: str) -> Grey:
    """The picture, from 0 for black to 1 for white."""
    too_large = InputError(
        f"{name}: the image is over the limit of {MAX_PIXELS / 1e6:.0f} megapixels. Scale it down."
    )
    try:
        # Pillow warns of large images, which are refused here, and of odd metadata.
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            # A phone's MPO is one photograph with its preview.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise InputError(f"{name}: the file has several frames. Save each on its own.")
            image.draft("L", (WORKING_PIXELS, WORKING_PIXELS))
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except PermissionError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}).") from None
    except DAMAGE:
        raise InputError(
            f"{name}: damaged, or not an image in a known format ({', '.join(FORMATS)}). "
            "Save it again as PNG or JPEG, or take it out."
        ) from None


def _grey(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        # Pillow's conversion to 8 bits would clip these rather than scale them.
        deep = _reduced(image.convert("F"))
        if not np.isfinite(deep).all():
            raise ValueError("a pixel is not a number")
        high = float(deep.max())
        white: float = next((level for level in (1, 255, 4095, 65535) if high <= level), high)
        return np.clip(deep / white, 0, 1, out=np.empty_like(deep))
    if not image.has_transparency_data:
        return _reduced(image.convert("L")) / 255
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    alpha = image.getchannel("A")
    tone = _reduced(ImageChops.multiply(image.convert("L"), alpha)) / 255
    opacity = _reduced(alpha) / 255
    return tone + (1 - opacity) * _backing(tone, opacity)


def _reduced(image: Image.Image) -> Grey:
    return np.asarray(image.reduce(-(-max(image.size) // WORKING_PIXELS)), np.float32)


def _backing(tone: Grey, opacity: Grey) -> float:
    """What to put behind the clear parts: more of the sheet, or else the figure's opposite."""
    solid = opacity > opacity.max() / 2
    if not solid.any():
        return 0
    tones = tone[solid] / opacity[solid]
    usual = float(np.median(tones))
    is_sheet = solid.mean() > 0.5 and np.ptp(tones) > 0.3
    return usual if is_sheet else float(usual < 0.5)
