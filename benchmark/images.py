"""Refuses images that are small on disk and enormous once decoded."""

import io
import struct
from contextlib import suppress
from typing import IO

from PIL import Image
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from benchmark.faults import BadInput

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif")
_HEAD_BYTES = 1 << 16


def check_pixels(name: str, file: IO[bytes], most: int) -> None:
    """Reads the header alone. A file that is no image passes: a broken picture is the app's own affair."""
    head = file.read(_HEAD_BYTES)
    for reader in (PngImageFile, JpegImageFile, GifImageFile):
        with suppress(SyntaxError, OSError, ValueError, EOFError, struct.error, Image.DecompressionBombError):
            width, height = reader(io.BytesIO(head)).size
            if width * height > most:
                raise BadInput(f"{name} is {width:,} × {height:,} pixels; the limit is {most:,} pixels an image.")
            return
