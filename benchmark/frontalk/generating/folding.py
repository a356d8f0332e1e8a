"""Shortens a long screenshot by folding away what is far from every mark, so that the rest keeps its size."""

from collections.abc import Callable, Iterable

from PIL import Image, ImageDraw

FOLD = 28
LEAST_CONTEXT = 60


def fold(image: Image.Image, rows: Iterable[float], height: int) -> tuple[Image.Image, Callable[[float], float]]:
    """The image, about `height` high with all of `rows` in view, and where each of those rows now lies."""
    kept = sorted(map(int, rows)) or [0]
    for context in range(max(height, LEAST_CONTEXT), LEAST_CONTEXT - 1, -10):
        bands = _bands(kept, context, image.height)
        folded_height = sum(bottom - top + FOLD for top, bottom in bands) - FOLD
        if folded_height <= height:
            break
    folded = Image.new("RGB", (image.width, folded_height), "white")
    pen, shifts, y = ImageDraw.Draw(folded), [], 0
    for top, bottom in bands:
        folded.paste(image.crop((0, top, image.width, bottom)), (0, y))
        shifts.append((bottom, y - top))
        y += bottom - top + FOLD
        zigzag = [(x, y - FOLD // 2 + (5 if x % 24 else -5)) for x in range(0, image.width + 12, 12)]
        pen.line(zigzag, "#777", 2)
    return folded, lambda row: row + next(shift for bottom, shift in shifts if int(row) <= bottom)


def _bands(rows: list[int], context: int, end: int) -> list[tuple[int, int]]:
    bands: list[tuple[int, int]] = []
    for row in rows:
        top, bottom = max(row - context, 0), min(row + context, end)
        if bands and top <= bands[-1][1] + FOLD:
            top = bands.pop()[0]
        bands.append((top, bottom))
    return bands
