"""Fits text into a width, in letters that the font has."""

from contextlib import suppress
from functools import cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

FACES = ("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "Arial Unicode.ttf", "Arial.ttf")
NO_LETTER = "\U0010fffe"


@cache
def font(size: int) -> Font:
    for face in FACES:
        with suppress(OSError):
            return ImageFont.truetype(face, size)
    return ImageFont.load_default(size)


def wrap(text: str, size: int, width: float) -> list[str]:
    """Letters that would be drawn as empty boxes are left out."""
    length = font(size).getlength
    lines = [""]
    for word in "".join(filter(_is_drawable, text)).split():
        if length(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
        elif length(word) <= width:
            lines.append(word)
        else:
            for letter in f" {word}" if lines[-1] else word:
                if length(lines[-1] + letter) > width:
                    lines.append("")
                lines[-1] = (lines[-1] + letter).lstrip()
    return lines


@cache
def _is_drawable(letter: str) -> bool:
    return letter.isspace() or (letter.isprintable() and _shape(letter) != _shape(NO_LETTER))


def _shape(letter: str) -> bytes:
    return bytes(font(20).getmask(letter))
