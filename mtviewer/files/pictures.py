"""Picture files as floats from 0 to 1, upright, grey (H, W) or colour (H, W, 3). Transparency shows white."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, PLANAR_CONFIGURATION

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.folders import file_size
from mtviewer.files.limits import require_at_most

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".gif", ".webp"}
MOST_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF", "WEBP")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as Pillow turns 8 bits to grey


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """The file with only its header read. What goes wrong with it inside the block is a refusal."""
    file_size(path)
    try:
        # Given a name, Pillow maps an uncompressed TIFF into memory and scrambles it if it lies sideways.
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as stored:
            yield stored
    except Image.DecompressionBombError:
        raise Refusal(f"{path} has more pixels than the limit of {MOST_PIXELS:,}.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError) as error:
        depths = " A TIFF must hold 8 or 16 bits, or grey 32-bit floats." * (".tif" in path.suffix.lower())
        raise Refusal(
            f"{path} is cut off, damaged or not a picture. Copy or save it again.{depths}"
        ) from error


def white_level(page: Image.Image) -> int:
    """The stored value of white in a page of whole numbers. Ask before the page is loaded."""
    if page.format == "TIFF":
        bits = page.tag_v2.get(BITSPERSAMPLE, (1,))[0]  # type: ignore[attr-defined]
        return 2 ** min(max(bits, 8), 16) - 1
    if page.mode.startswith("I"):
        return 65535
    coding = next((tile.args for tile in getattr(page, "tile", ())), None)
    if page.format == "PPM" and page.mode == "RGB" and isinstance(coding, tuple):
        return max(coding[-1], 255)
    is_still_png = page.format == "PNG" and not getattr(page, "is_animated", False)
    return 65535 if is_still_png and ";16" in str(coding) else 255


def page_pixels(page: Image.Image, path: Path, colour: bool) -> Array:
    """The current page of an open file. It is grey if it is stored so, or if `colour` is not wanted."""
    require_at_most(page.width * page.height, MOST_PIXELS, "pixels", path)
    white, tags = white_level(page), getattr(page, "tag_v2", {})
    image = ImageOps.exif_transpose(page)
    if image.mode == "F":
        pixels: Array = np.array(image, np.float32)
        if not np.isfinite(pixels).all():
            raise Refusal(f"{path} has pixels that are NaN or infinite.")
        return pixels
    if image.mode.startswith("I"):
        pixels = np.asarray(image, np.float32) / white
        return 1 - pixels if tags.get(PHOTOMETRIC_INTERPRETATION) == 0 else pixels  # 0 is white
    if white > 255 and image.mode in ("RGB", "RGBA"):
        if tags.get(PLANAR_CONFIGURATION) == 2:
            raise Refusal(
                f"{path} keeps its 16-bit colours in separate planes. Save it interleaved, or as PNG."
            )
        pixels = _deep_colours(path, page.tell()) / np.float32(white)
        if image.mode == "RGBA":
            opacity = np.asarray(image, np.float32)[..., 3:] / 255
            pixels = opacity * pixels + (1 - opacity)
        return pixels if colour else pixels @ _LUMA
    is_grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if is_grey else "RGB")
    return np.asarray(image if colour or is_grey else image.convert("F"), np.float32) / 255


def _deep_colours(path: Path, number: int) -> Array:
    """An upright page of 16-bit RGB, of which Pillow keeps only 8 bits."""
    import cv2

    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    _, pages = cv2.imdecodemulti(np.memmap(path, np.uint8, "r"), flags, range=(number, number + 1))
    return pages[0][..., ::-1]


def read_image(path: Path, colour: bool = False) -> Array:
    """The first picture of a file."""
    with open_picture(path) as stored:
        return page_pixels(stored, path, colour)
