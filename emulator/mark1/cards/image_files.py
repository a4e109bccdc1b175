"""An image file's pixels, upright and at a working size."""

import struct
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from mark1.cards.arrays import WORKING_PIXELS
from mark1.errors import InputError

MAX_PIXELS = 80_000_000
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)


def decoded(file: Path | BinaryIO, name: str) -> NDArray[Any]:
    """Rows x columns, with a last axis of RGB or RGBA if it has colour, on the file's own scale."""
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
            image.draft(None, (WORKING_PIXELS, WORKING_PIXELS))
            ImageOps.exif_transpose(image, in_place=True)
            return _pixels(image)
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


def reduced_array(picture: NDArray[Any]) -> NDArray[Any]:
    """A large picture's pixels, as an image file of them would give."""
    if picture.dtype == np.uint8:
        return _pixels(Image.fromarray(picture))
    planes = np.moveaxis(np.atleast_3d(picture), 2, 0)
    reduced = [_pixels(Image.fromarray(plane.astype(np.float32))) for plane in planes]
    return np.dstack(reduced) if picture.ndim == 3 else reduced[0]


def _pixels(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith(("I", "F")):
        mode = "F"  # Pillow's conversion to 8 bits would clip these.
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = "L" if image.mode in ("1", "L") else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    pixels = np.asarray(image.reduce(-(-max(image.size) // WORKING_PIXELS)))
    if not np.isfinite(pixels).all():
        raise ValueError("a pixel is not a number")
    return pixels
