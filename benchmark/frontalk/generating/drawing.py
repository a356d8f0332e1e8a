"""Draws a sketch. Each panel's notes are stacked in a margin of their own, so no note can cover anything."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from PIL import Image, ImageDraw

from benchmark.frontalk.generating.arrows import Point, Rect, Router
from benchmark.frontalk.generating.folding import fold
from benchmark.frontalk.generating.lettering import font, wrap
from benchmark.frontalk.generating.sketch import COLOURS, Backdrop, BadSketch, Mark, Panel, Sketch

# Models shrink anything larger, and the notes with it.
SIDE = 2000
TALLEST = 2600
GAP = 20
# Between a picture and its notes, where the arrows fan out.
CHANNEL = 44
PADDING = 10
STROKE = 4
LARGEST_SCALE = 1.25


@dataclass(frozen=True)
class Drawing:
    png: bytes
    size: tuple[int, int]
    # Where each note lies.
    notes: list[Rect]


@dataclass(frozen=True)
class _Grid:
    columns: int
    note_width: int
    text_size: int

    @property
    def cell_width(self) -> int:
        return (SIDE - GAP) // self.columns - GAP

    @property
    def line_height(self) -> int:
        return round(self.text_size * 1.25)

    def picture_height(self, panels: int) -> int:
        return min((SIDE - GAP) // math.ceil(panels / self.columns) - 2 * GAP - 2 * self.line_height, 1400)

    def scale(self, panel: Panel, backdrop: Backdrop, panels: int) -> float:
        width, height = backdrop.image.size
        room = self.cell_width - (CHANNEL + self.note_width if any(mark.note for mark in panel.marks) else 0)
        # A page can be folded, but all of a wireframe has something to say.
        needed = height if panel.wireframe else min(height, width / 2)
        return min(room / width, self.picture_height(panels) / needed, LARGEST_SCALE)


GRIDS = (_Grid(1, 520, 30), _Grid(2, 320, 24))
# For notes that fit neither: they take room from the pictures.
CROWDED = _Grid(2, 440, 22)
# A panel as drawn, and where its notes lie.
_Cell = tuple[Image.Image, list[Rect]]


@dataclass(frozen=True)
class _Shape:
    mark: Mark
    colour: str
    # A polygon's corners, or two opposite corners of any other shape.
    points: list[Point]

    @property
    def rect(self) -> Rect:
        xs, ys = zip(*self.points, strict=True)
        return Rect(min(xs), min(ys), max(xs), max(ys))

    @property
    def tips(self) -> tuple[Point, Point, Point]:
        left, top, right, bottom = self.rect
        if self.mark.points:
            return max(self.points), min(self.points, key=lambda p: p[1]), max(self.points, key=lambda p: p[1])
        return (right, (top + bottom) / 2), ((left + right) / 2, top), ((left + right) / 2, bottom)


def draw(sketch: Sketch, backdrops: Sequence[Backdrop]) -> Drawing:
    """`backdrops` holds one for each panel."""
    panels = list(zip(sketch.panels, backdrops, strict=True))
    roomiest = max(GRIDS, key=lambda grid: min(grid.scale(*panel, len(panels)) for panel in panels))
    for grid in (roomiest, CROWDED):
        rows = _draw_rows(panels, grid)
        heights = [max(cell.height for cell, _ in row) + GAP for row in rows]
        if (height := sum(heights) + GAP) <= TALLEST:
            break
    else:
        # Rounded up generously, as the drawer has few tries.
        cut = 10 * math.ceil(10 * (1 - TALLEST / height) + 0.5)
        raise BadSketch(f"There is too much to stay legible. Leave out {cut}% of the notes, or of the panels")
    width = max(column * (grid.cell_width + GAP) + cell.width for row in rows for column, (cell, _) in enumerate(row))
    sheet = Image.new("RGB", (width + 2 * GAP, height), "white")
    notes: list[Rect] = []
    for index, row in enumerate(rows):
        for column, (cell, boxes) in enumerate(row):
            x, y = GAP + column * (grid.cell_width + GAP), GAP + sum(heights[:index])
            sheet.paste(cell, (x, y))
            notes += (Rect(box.left + x, box.top + y, box.right + x, box.bottom + y) for box in boxes)
    file = io.BytesIO()
    # A third of the size, and every later call of the dialogue carries it.
    sheet.quantize(method=Image.Quantize.FASTOCTREE).save(file, "PNG")
    return Drawing(file.getvalue(), sheet.size, notes)


def _draw_rows(panels: list[tuple[Panel, Backdrop]], grid: _Grid) -> list[list[_Cell]]:
    scales = [grid.scale(*panel, len(panels)) for panel in panels]
    room = grid.picture_height(len(panels))
    if grid.columns == 1:
        # Long pages get the height that short panels leave.
        spare = [room - backdrop.image.height * scale for (_, backdrop), scale in zip(panels, scales, strict=True)]
        room += int(sum(max(each, 0) for each in spare) / max(sum(each < 0 for each in spare), 1))
    cells = []
    for number, ((panel, backdrop), scale) in enumerate(zip(panels, scales, strict=True), 1):
        title = f"{number}. {panel.title}" if len(panels) > 1 else panel.title
        cells.append(_draw_panel(title, *_lay_out(panel, backdrop, scale, room), grid))
    return [cells[start : start + grid.columns] for start in range(0, len(cells), grid.columns)]


def _draw_panel(title: str, picture: Image.Image, shapes: list[_Shape], grid: _Grid) -> _Cell:
    router = Router(picture, [shape.rect for shape in shapes])
    # Nearest to the margin first: the others then pass around its arrow.
    noted = sorted((shape for shape in shapes if shape.mark.note), key=lambda shape: -shape.rect.right)
    arrows = sorted(((router.route(s.rect, s.tips), s) for s in noted), key=lambda arrow: arrow[0][0][1])
    texts = [wrap(shape.mark.note, grid.text_size, grid.note_width - 2 * PADDING - 8) for _, shape in arrows]
    heights = [len(lines) * grid.line_height + 2 * PADDING for lines in texts]
    tops = _stack([route[0][1] for route, _ in arrows], heights, picture.height)
    left = picture.width + CHANNEL
    boxes = [
        Rect(left, top, left + grid.note_width - 1, top + height) for top, height in zip(tops, heights, strict=True)
    ]

    width = left + grid.note_width if boxes else picture.width
    body = Image.new("RGB", (width, int(max([picture.height, *(box.bottom + 1 for box in boxes)]))), "white")
    body.paste(picture)
    pen = ImageDraw.Draw(body)
    pen.rectangle((0, 0, picture.width - 1, picture.height - 1), outline="#444", width=2)
    for shape in shapes:
        _draw_shape(pen, shape)
    for (route, shape), box in zip(arrows, boxes, strict=True):
        start = (box.left, min(max(route[0][1], box.top + PADDING), box.bottom - PADDING))
        _draw_arrow(pen, [start, *route], shape.colour)
    for (_, shape), box, lines in zip(arrows, boxes, texts, strict=True):
        pen.rounded_rectangle(box, 8, "white", shape.colour, STROKE)
        _write(pen, (box.left + PADDING + 4, box.top + PADDING), lines, grid)

    heading = wrap(title, grid.text_size, width - 2 * PADDING)
    bar = len(heading) * grid.line_height + PADDING
    cell = Image.new("RGB", (width, bar + PADDING + body.height), "white")
    pen = ImageDraw.Draw(cell)
    pen.rectangle((0, 0, width, bar), "#222")
    _write(pen, (PADDING, PADDING / 2), heading, grid, "white")
    cell.paste(body, (0, bar + PADDING))
    return cell, [box._replace(top=box.top + bar + PADDING, bottom=box.bottom + bar + PADDING) for box in boxes]


def _lay_out(panel: Panel, backdrop: Backdrop, scale: float, height: int) -> tuple[Image.Image, list[_Shape]]:
    """The panel's picture at its final size, and where each mark lies on it."""
    outlines = [_outline(mark, backdrop, panel.title, (STROKE + 4) / scale) for mark in panel.marks]
    image, moved = fold(backdrop.image, (y for points in outlines for _, y in points), math.ceil(height / scale))
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    chosen = {mark.color for mark in panel.marks}
    spare = cycle([name for name in COLOURS if name not in chosen] or COLOURS)
    return image.resize(size, Image.Resampling.LANCZOS), [
        _Shape(mark, COLOURS[mark.color or next(spare)], [(x * scale, moved(y) * scale) for x, y in points])
        for mark, points in zip(panel.marks, outlines, strict=True)
    ]


def _outline(mark: Mark, backdrop: Backdrop, title: str, margin: float) -> list[Point]:
    points = mark.points
    if points is None:
        if mark.box is None and str(mark.element).lstrip("#") not in backdrop.elements:
            raise BadSketch(f"Panel {title!r} shows no element {mark.element!r}")
        x, y, width, height = mark.box or backdrop.elements[str(mark.element).lstrip("#")].box
        # Half the size of a shape that goes around the box, and does not cut it.
        across, down = width / 2 + margin, height / 2 + margin
        # A circle around a long thing would take in half the page.
        if mark.shape == "circle" and max(across, down) < 3 * min(across, down):
            across = down = max(across, down) * 1.1
        elif mark.shape in ("ellipse", "circle"):
            across, down = across + min(across, down) * 0.4, down * 1.3
        x, y = x + width / 2, y + height / 2
        points = [(x - across, y - down), (x + across, y + down)]
    width, height = backdrop.image.size
    xs, ys = zip(*points, strict=True)
    if max(xs) <= 0 or max(ys) <= 0 or min(xs) >= width or min(ys) >= height:
        raise BadSketch(f"A mark lies outside panel {title!r}, which is {width} × {height} pixels")
    return [(min(max(x, 0), width), min(max(y, 0), height)) for x, y in points]


def _stack(middles: list[float], heights: list[int], room: int) -> list[float]:
    """The top of each note: level with its arrow where the others allow, and within `room` if all fit."""
    tops: list[float] = []
    free = 0.0
    for index, (middle, height) in enumerate(zip(middles, heights, strict=True)):
        lowest = room - sum(below + PADDING for below in heights[index:])
        tops.append(max(min(middle - height / 2, lowest), free))
        free = tops[-1] + height + PADDING
    return tops


def _draw_shape(pen: ImageDraw.ImageDraw, shape: _Shape) -> None:
    # The white edge keeps a shape visible on a page of its own colour.
    for colour, grow, width in (("white", 2, STROKE + 3), (shape.colour, 0, STROKE)):
        left, top, right, bottom = shape.rect
        if shape.mark.points:
            pen.line([*shape.points, *shape.points[:2]], colour, width, "curve")
        else:
            outline = pen.ellipse if shape.mark.shape in ("ellipse", "circle") else pen.rectangle
            outline((left - grow, top - grow, right + grow, bottom + grow), outline=colour, width=width)


def _draw_arrow(pen: ImageDraw.ImageDraw, route: list[Point], colour: str) -> None:
    x, y = route[-1]
    from_x, from_y = next(point for point in reversed(route) if point != (x, y))
    angle = math.atan2(from_y - y, from_x - x)
    barbs = [(x + 18 * math.cos(angle + turn), y + 18 * math.sin(angle + turn)) for turn in (-0.45, 0.45)]
    pen.line(route, "white", STROKE + 2, "curve")
    pen.polygon([(x, y), *barbs], colour, "white")
    pen.line(route, colour, STROKE - 1, "curve")


def _write(pen: ImageDraw.ImageDraw, corner: Point, lines: list[str], grid: _Grid, colour: str = "#111") -> None:
    for index, line in enumerate(lines):
        pen.text((corner[0], corner[1] + index * grid.line_height), line, colour, font(grid.text_size))
