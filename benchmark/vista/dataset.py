"""Reads tasks in VISTA's own folder layout."""

import hashlib
import json
import re
import statistics
from collections import Counter
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from benchmark.faults import BadInput
from benchmark.text import decode_text
from benchmark.vista.geometry import Box
from benchmark.vista.task import Anchor, MockupPage, Pin, Tier, VistaTask, page_number, page_title

ANNOTATION_SUFFIX = "_human_interaction_annotation.json"
CONDITION_FOLDERS = ("c0", "c1", "c1/pick_A", "c1/pick_B", "c1/pick_C", "c2", "c3", "c4")

Shape = TypeVar("Shape")
_Position = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Length = Annotated[float, Meta(ge=0, le=1e6)]


class _PngBox(Struct):
    x: _Position
    y: _Position
    w: _Length
    h: _Length

    def in_css(self, scale: float) -> Box:
        return Box(self.x / scale, self.y / scale, self.w / scale, self.h / scale)


class _Named(Struct):
    name: str | None = None
    w: _Length | None = None


class _Annotation(Struct):
    id: int
    type: str
    bbox_png: _PngBox
    subtype: str | None = None
    interactable: bool = True
    navigate_to: _Named | None = field(default=None, name="navigateTo")
    node: _Named | None = None
    reasoning: str | None = None
    note: str | None = None


class _Frame(Struct):
    figma_w: Annotated[float, Meta(ge=200, le=8000)]
    figma_h: _Length = 900


class _AnnotationFile(Struct):
    # It becomes part of file names.
    page_name: Annotated[str, Meta(pattern=r"^[^/\\\x00-\x1f]{1,150}\Z")]
    figma_meta: _Frame
    annotations: list[_Annotation]


class _PinEntry(Struct):
    ann_id: int | None = None
    testid: str | None = None
    bbox_png: _PngBox | None = None


class _AnchorsFile(Struct):
    anchors: dict[str, list[_PinEntry]]


def find_task_folders(folder: Path) -> list[Path]:
    """The task folders of a dataset, given its `tasks` folder, a folder or two above that, or one task."""
    for depth in ("", "*/", "*/*/", "*/*/*/"):
        files = folder.glob(f"{depth}interaction/*{ANNOTATION_SUFFIX}")
        if found := {file.parents[1] for file in files if not file.name.startswith(".")}:
            return sorted(found, key=lambda task: (page_number(task.name) or 0, task.name))
    return []


def read_task(folder: Path) -> VistaTask:
    anchors_file = min(
        folder.glob("[!.]*_anchors.json"), key=lambda file: file.name != f"{folder.name}_anchors.json", default=None
    )
    pins = _read_json(anchors_file, _AnchorsFile).anchors if anchors_file else {}
    files = (folder / "interaction").glob(f"[!.]*{ANNOTATION_SUFFIX}")
    pages = sorted((_read_page(file, pins) for file in files), key=lambda p: (page_number(p.name) or 0, p.name))
    names = Counter(page.name for page in pages)
    if twice := [name for name, count in names.items() if count > 1]:
        raise BadInput(f"{folder / 'interaction'} has two annotation files for the page {twice[0]}")
    if unknown := [name for name, entries in pins.items() if entries and name not in names]:
        raise BadInput(f"{anchors_file} names the page {unknown[0]}, which has no annotation file")
    homes = {"": folder} | {name.replace("/", "_"): folder.parent / name / folder.name for name in CONDITION_FOLDERS}
    descriptions = {
        condition: decode_text((home / "description.md").read_bytes()).replace("\r\n", "\n")
        for condition, home in homes.items()
        if (home / "description.md").exists()
    }
    return VistaTask(folder.name, _title(folder.name, descriptions.get("", "")), tuple(pages), descriptions)


def find_mockups(folder: Path, task: VistaTask) -> dict[str, Path]:
    """Each page's image, where this copy of the dataset has it."""
    homes = [folder, *(folder.parent / name / folder.name for name in CONDITION_FOLDERS)]
    images = ((page.name, home / "pages" / f"{page.name}.png") for home in homes for page in task.pages)
    return {name: image for name, image in images if image.is_file()}


def checksum(tasks: list[VistaTask]) -> str:
    """Of what was read, not of the bytes, so that another line ending or key order is the same suite."""
    return hashlib.sha256(msgspec.json.encode(tasks, order="sorted")).hexdigest()


def _read_json(file: Path, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(json.loads(file.read_bytes()), shape, strict=False)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} cannot be read: {error}") from error


def _read_page(file: Path, pins: dict[str, list[_PinEntry]]) -> MockupPage:
    source = _read_json(file, _AnnotationFile)
    if len({annotation.id for annotation in source.annotations}) < len(source.annotations):
        raise BadInput(f"{file} gives two annotations the same id")
    scale = _scale(source.annotations)
    anchors = tuple(
        Anchor(
            id=annotation.id,
            type=annotation.type,
            tier=_tier(annotation),
            box=annotation.bbox_png.in_css(scale),
            subtype=annotation.subtype,
            target=annotation.navigate_to.name if annotation.navigate_to else None,
            reasoning=annotation.reasoning or "",
            note=annotation.note or "",
            layer=(annotation.node.name or "") if annotation.node else "",
        )
        for annotation in source.annotations
        if annotation.interactable and annotation.subtype != "click_dead"
    )
    boxes = {annotation.id: annotation.bbox_png for annotation in source.annotations}
    page_pins = tuple(
        Pin(entry.ann_id, entry.testid, (entry.bbox_png or boxes[entry.ann_id]).in_css(scale))
        for entry in pins.get(source.page_name, [])
        if entry.testid and entry.ann_id is not None and entry.ann_id in boxes
    )
    frame = source.figma_meta
    return MockupPage(source.page_name, round(frame.figma_w), round(frame.figma_h), scale, anchors, page_pins)


def _scale(annotations: list[_Annotation]) -> float:
    """Image pixels per CSS pixel. Taken from the boxes, because a copy of the dataset can lack its images."""
    ratios = [a.bbox_png.w / a.node.w for a in annotations if a.node and a.node.w and a.bbox_png.w > 0]
    # Boxes are rounded to whole pixels, and design tools export at steps of a quarter.
    return max(round(statistics.median(ratios) * 4) / 4, 0.25) if ratios else 1.0


def _tier(annotation: _Annotation) -> Tier:
    if annotation.type == "click":
        return "bonus" if annotation.subtype in (None, "", "click_unknown_nav") else "critical"
    return "critical" if annotation.type in ("navigate", "input", "toggle") else "bonus"


def _title(name: str, description: str) -> str:
    heading = re.search(r"^\s*# +(?:Task *\d* *[—–:-] *)?(.+)$", description, re.MULTILINE)
    return heading[1].strip() if heading else page_title(name)
