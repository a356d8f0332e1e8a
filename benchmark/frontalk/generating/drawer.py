"""The simulated user who draws, looks at the drawing, and mends it."""

import asyncio
import io
import json
import re

import msgspec
from PIL import Image

from benchmark.frontalk.generating import prompts
from benchmark.frontalk.generating.camera import Camera
from benchmark.frontalk.generating.drawing import Drawing, draw
from benchmark.frontalk.generating.folder import OutputFolder
from benchmark.frontalk.generating.replies import pages_of
from benchmark.frontalk.generating.sketch import Backdrop, BadSketch, Sketch
from benchmark.frontalk.generating.users import Situation, User
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelFault
from benchmark.llm.messages import Message, Part, image_part, text_part

ROUNDS = 3
TRIES = 3
MAX_TOKENS = 8000
# Of a larger site the drawer sees the pages that the brief names, and then the first.
MOST_PAGES = 12
LISTED_ELEMENTS = 1500
PREVIEW_SIZE = (1400, 4000)


class DrawingUser(User):
    draws = True

    def __init__(self, model: Model, camera: Camera, out: OutputFolder) -> None:
        self._model = model
        self._camera = camera
        self._out = out

    async def request(self, situation: Situation) -> str:
        pages = await self._camera.pages(situation.folder, _likeliest_pages(situation)) if situation.folder else {}
        plan = prompts.DRAWER_PLANS[situation.turn.kind if pages else "first"]
        shown = await asyncio.to_thread(_show_pages, pages)
        chat: list[Message] = [
            {"role": "system", "content": prompts.DRAWER + plan},
            {"role": "user", "content": [*shown, text_part(situation.brief)]},
        ]
        drawing: Drawing | None = None
        wireframes: dict[str, Backdrop] = {}
        for round_number in range(1, ROUNDS + 1):
            if not (drawn := await self._round(chat, pages, wireframes, may_finish=drawing is not None)):
                break
            drawing, listings = drawn
            if round_number < ROUNDS:
                preview = await asyncio.to_thread(_preview, Image.open(io.BytesIO(drawing.png)))
                chat.append({"role": "user", "content": [preview, text_part(listings + prompts.REVIEW)]})
        if drawing is None:
            problem = chat[-1]["content"].removesuffix(prompts.DRAW_IT_AGAIN)
            raise ModelFault(f"The simulated user ({self._model.options.name}) drew nothing. {problem}")
        self._out.write_drawing(situation.dialogue.id, situation.number, drawing.png, chat)
        return prompts.DRAWN_REQUESTS[situation.turn.kind]

    async def _round(
        self, chat: list[Message], pages: dict[str, Backdrop], wireframes: dict[str, Backdrop], may_finish: bool
    ) -> tuple[Drawing, str] | None:
        """A new drawing, and what its wireframes hold. None if the drawer is finished or out of tries."""
        for _ in range(TRIES):
            text = (await self._model.complete(chat, MAX_TOKENS)).text
            chat.append({"role": "assistant", "content": text})
            if may_finish and "finished" in text.lower() and '"panels"' not in text:
                return None
            try:
                return await self._draw(_read_sketch(text), pages, wireframes)
            except BadSketch as problem:
                chat.append({"role": "user", "content": f"{problem}.{prompts.DRAW_IT_AGAIN}"})
        return None

    async def _draw(
        self, sketch: Sketch, pages: dict[str, Backdrop], wireframes: dict[str, Backdrop]
    ) -> tuple[Drawing, str]:
        """`wireframes` holds those of earlier rounds by their source, and gains the new ones."""
        if unknown := [panel.page for panel in sketch.panels if panel.page and panel.page not in pages]:
            raise BadSketch(f"There is no screenshot of {unknown[0]}. The pages are: {', '.join(pages) or 'none'}")
        sources = {panel.wireframe for panel in sketch.panels if panel.wireframe}
        wireframes |= await self._camera.wireframes(list(sources - wireframes.keys()))
        backdrops = [pages[panel.page] if panel.page else wireframes[panel.wireframe or ""] for panel in sketch.panels]
        listings = (
            _listing(f"Panel {number}", backdrop, LISTED_ELEMENTS // 10) + "\n\n"
            for number, (panel, backdrop) in enumerate(zip(sketch.panels, backdrops, strict=True), 1)
            if panel.wireframe
        )
        return await asyncio.to_thread(draw, sketch, backdrops), "".join(listings)


def _likeliest_pages(situation: Situation) -> list[str]:
    home, *others = pages_of(situation.site) or [""]
    brief = situation.turn.intent.lower()
    others.sort(key=lambda name: not any(word in brief for word in re.findall(r"[a-z]{4,}", name.lower()[:-4])))
    return [home, *others][:MOST_PAGES] if home else []


def _read_sketch(text: str) -> Sketch:
    """The reply's last description, whatever prose or fence is around it."""
    if not (starts := [match.start() for match in re.finditer(r'\{\s*"panels"', text)]):
        raise BadSketch('The reply holds no JSON that begins with {"panels"')
    try:
        # Models break a wireframe's lines inside the string, which strict JSON forbids.
        described, _ = json.JSONDecoder(strict=False).raw_decode(text, starts[-1])
        return msgspec.json.decode(json.dumps(described), type=Sketch)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadSketch(str(error)) from error


def _show_pages(pages: dict[str, Backdrop]) -> list[Part]:
    return [
        part
        for name, page in pages.items()
        for part in (text_part(_listing(name, page, LISTED_ELEMENTS // len(pages))), _preview(page.image))
    ]


def _listing(name: str, backdrop: Backdrop, most: int) -> str:
    width, height = backdrop.image.size
    # Those of a crowded page are thinned out from the inside, so that its end is listed too.
    kept = set(sorted(backdrop.elements, key=lambda key: backdrop.elements[key].depth)[:most])
    lines = (
        f"{' ' * element.depth}{key} {element.tag} {[round(side) for side in element.box]} {element.text}".rstrip()
        for key, element in backdrop.elements.items()
        if key in kept
    )
    return "\n".join([f"{name} is {width} × {height} pixels. Its elements (name, tag, box, text):", *lines])


def _preview(image: Image.Image) -> Part:
    small, file = image.convert("RGB"), io.BytesIO()
    small.thumbnail(PREVIEW_SIZE)
    small.save(file, "JPEG", quality=75)
    return image_part(file.getvalue())
