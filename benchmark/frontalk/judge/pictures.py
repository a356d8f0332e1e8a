"""The images that the judge is shown. Labels are drawn here and not in the page, which could alter or react to them."""

import io
import math
from collections.abc import Sequence
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from benchmark.frontalk.browsing.view import FRAME_MS, Box, Element, View

SHOWN_SCALE = 0.5
COLOURS = ("#c2185b", "#1565c0", "#2e7d32", "#bf360c", "#6a1b9a", "#00695c", "#4e342e")
DASH = 4
GAP, CAPTION_HEIGHT = 8, 22
GRID_PIXELS = 1024 * 768
SHEET_CELL = (512, 384)


def labelled(view: View) -> bytes:
    image = _open(view, view.frames[-1], SHOWN_SCALE)
    draw = ImageDraw.Draw(image)
    boxes = [shown_box(element) for element in view.survey.elements]
    for number, (left, top, width, height) in enumerate(boxes):
        right, bottom, colour = left + width, top + height, COLOURS[number % len(COLOURS)]
        for x in range(left, right, 2 * DASH):
            for y in (top, bottom):
                draw.line((x, y, min(x + DASH, right), y), colour)
        for y in range(top, bottom, 2 * DASH):
            for x in (left, right):
                draw.line((x, y, x, min(y + DASH, bottom)), colour)
    _paste_tags(image, boxes)
    return _jpeg(image)


def _paste_tags(image: Image.Image, boxes: list[list[int]]) -> None:
    """Each goes at its box's top left, on whichever side it hides least of other elements and tags."""
    taken = Image.new("1", image.size)
    for left, top, width, height in boxes:
        taken.paste(1, (left, top, left + width, top + height))
    for number, (left, top, _, _) in enumerate(boxes):
        tag = _tag(number)
        corners = [(left, top - tag.height), (left - tag.width, top), (left, top)]
        spots = [(x, y, x + tag.width, y + tag.height) for x, y in corners if x >= 0 and y >= 0]
        spot = max(spots, key=lambda spot: taken.crop(spot).histogram()[0])
        image.paste(tag, spot)
        taken.paste(1, spot)


def shown_box(element: Element) -> list[int]:
    return [round(length * SHOWN_SCALE) for length in element.box]


def raw(view: View) -> bytes:
    return _jpeg(_open(view, view.frames[-1])) if view.survey.steering else view.frames[-1]


def side_by_side(element: Element, first: tuple[str, View], second: tuple[str, View]) -> bytes:
    """`element` is one of the first view's. Where the second view lacks it, the same place is shown."""
    others = second[1].survey.elements
    twins = [each for each in others if each.serial == element.serial] or [e for e in others if e.path == element.path]
    crops = [
        (name, _crop(_open(view, view.frames[-1]), box))
        for (name, view), box in ((first, element.box), (second, twins[0].box if twins else element.box))
    ]
    return _jpeg(_grid(crops, 2, 2 * GRID_PIXELS))


def animation(view: View, element: Element | None) -> bytes:
    images = {
        frame: _crop(_open(view, frame), element.box) if element else _open(view, frame, 0.25)
        for frame in set(view.frames)
    }
    captions = [*(f"{instant / 1000:g} s" for instant in FRAME_MS[:-1]), "at the end"]
    cells = [(caption, images[frame]) for caption, frame in zip(captions, view.frames, strict=True)]
    return _jpeg(_grid(cells, 3, GRID_PIXELS))


def contact_sheet(screenshots: dict[int, bytes]) -> bytes:
    cells = []
    for step, screenshot in sorted(screenshots.items()):
        image = Image.open(io.BytesIO(screenshot), formats=("PNG", "JPEG")).convert("RGB")
        image.thumbnail(SHEET_CELL)
        cells.append((f"Step {step}", image))
    return _jpeg(_grid(cells, math.isqrt(len(cells)), math.inf))


def thumbnail(view: View) -> bytes:
    """For people, so nothing is painted over."""
    return _jpeg(_decode(view.frames[-1], SHOWN_SCALE))


def _decode(frame: bytes, scale: float) -> Image.Image:
    image = Image.open(io.BytesIO(frame))
    # The decoder itself halves a JPEG, for a fraction of what resizing costs.
    image.draft("RGB", (int(image.width * scale), int(image.height * scale)))
    return image.convert("RGB")


def _open(view: View, frame: bytes, scale: float = 1) -> Image.Image:
    """With any text that speaks to the judge painted over."""
    image = _decode(frame, scale)
    for passage in view.survey.steering:
        left, top, width, height = (length * scale for length in passage.box)
        if width and height:
            ImageDraw.Draw(image).rectangle((left, top, left + width, top + height), "#888888")
    return image


def _crop(image: Image.Image, box: Box) -> Image.Image:
    """Twice the box about its centre, as far as the image goes."""
    x, y, width, height = box
    left = int(min(max(x - width / 2, 0), image.width - 1))
    top = int(min(max(y - height / 2, 0), image.height - 1))
    right, bottom = min(math.ceil(x + 1.5 * width), image.width), min(math.ceil(y + 1.5 * height), image.height)
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _grid(cells: Sequence[tuple[str, Image.Image]], columns: int, most_pixels: float) -> Image.Image:
    rows = math.ceil(len(cells) / columns)
    widest, tallest = (max(image.size[side] for _, image in cells) for side in (0, 1))
    caption_width = max(round(_font(14).getlength(caption)) for caption, _ in cells)

    def cell_size(scale: float) -> tuple[int, int]:
        return max(round(widest * scale), caption_width) + GAP, round(tallest * scale) + CAPTION_HEIGHT + GAP

    scale = 1.0
    while math.prod(cell_size(scale)) * columns * rows > most_pixels:
        scale *= 0.98
    width, height = cell_size(scale)
    sheet = Image.new("RGB", (width * columns, height * rows), "#d8d8d8")
    for index, (caption, image) in enumerate(cells):
        x, y = index % columns * width + GAP // 2, index // columns * height + GAP // 2
        ImageDraw.Draw(sheet).text((x, y + 2), caption, "black", _font(14))
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        sheet.paste(image.resize(size), (x, y + CAPTION_HEIGHT))
    return sheet


@lru_cache(512)
def _tag(number: int) -> Image.Image:
    font = _font(11)
    tag = Image.new("RGB", (math.ceil(font.getlength(str(number))) + 4, 12), COLOURS[number % len(COLOURS)])
    ImageDraw.Draw(tag).text((2, -1), str(number), "white", font)
    return tag


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    # Without subsampling, small coloured text stays legible.
    image.save(buffer, "JPEG", quality=80, subsampling=0)
    return buffer.getvalue()
