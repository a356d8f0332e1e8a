"""Draws a page's verdicts on its screenshot."""

import io

from PIL import Image, ImageDraw, ImageFont

from benchmark.vista.geometry import Box
from benchmark.vista.report import PageResult

# Each verdict has a word as well as a colour.
PASS, PARTLY, FAIL = ("pass", "#17683a"), ("part", "#9a6200"), ("fail", "#c02a25")


def draw_overlay(screenshot: bytes, page: PageResult, strict: bool = False, image_format: str = "PNG") -> bytes:
    """A thin box is where the design has a critical anchor; a thick one is the element that answered."""
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    canvas = ImageDraw.Draw(image)
    font = ImageFont.load_default(12)
    for result in page.anchors:
        verdict = result.strict if strict else result.vista
        if verdict is None or result.anchor.tier != "critical":
            continue
        word, colour = PASS if verdict.score == 1 else PARTLY if verdict.score else FAIL
        expected = verdict.expected or result.anchor.box
        box = verdict.found.box if verdict.found else expected
        canvas.rectangle(_corners(expected), outline=colour)
        if verdict.found:
            canvas.line([expected.centre, box.centre], fill=colour)
            canvas.rectangle(_corners(box), outline=colour, width=3)
        label = f"{result.anchor.id} {word}"
        x, y = max(box.x, 0), max(box.y - 16, 0)
        canvas.rectangle((x, y, x + canvas.textlength(label, font) + 8, y + 16), fill=colour)
        canvas.text((x + 4, y + 1), label, fill="white", font=font)
    file = io.BytesIO()
    image.save(file, image_format, compress_level=1, quality=88)
    return file.getvalue()


def _corners(box: Box) -> tuple[float, float, float, float]:
    return box.x, box.y, box.x + box.width, box.y + box.height
