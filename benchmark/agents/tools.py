"""The built-in agent's tools. Each acts through a `Place`, so the model's key stays outside it."""

import io
import math
import posixpath
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Struct
from PIL import Image

from benchmark.agents.places import Place

LONGEST_OUTPUT = 30_000
LARGEST_FILE = 32 << 20
LONGEST_COMMAND_SECONDS = 900
# Providers shrink larger pictures, and a tall mockup's text with them.
PICTURE_SIDE = 1440
MOST_PIXELS = 80_000_000
# Output goes through a file, or a server left running would keep the call from returning.
RUN_COMMAND = f"""
scratch=$(mktemp -d) && cat > "$scratch/command" || exit
timeout -s KILL "$1" "$(command -v bash || echo sh)" "$scratch/command" > "$scratch/output" 2>&1 < /dev/null
code=$?
if [ "$(wc -c < "$scratch/output")" -le {LONGEST_OUTPUT} ]; then cat "$scratch/output"; else
  head -c {LONGEST_OUTPUT // 3} "$scratch/output"; printf '\\n[the middle is left out]\\n'
  tail -c {LONGEST_OUTPUT // 3 * 2} "$scratch/output"
fi
rm -rf "$scratch"
exit $code
"""
KILLED = 137

FilePath = Annotated[str, Meta(min_length=1, description="Absolute, or relative to the workspace.")]


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool = False
    exit_code: int | None = None
    jpeg: bytes = b""


class Tool(Struct):
    name: ClassVar[str]

    def use(self, place: Place) -> Result:
        raise NotImplementedError


class Read(Tool):
    """Read a text file. A long one comes in parts."""

    name = "read"
    path: FilePath
    part: Annotated[int, Meta(ge=1)] = 1

    def use(self, place: Place) -> Result:
        data = place.read(self.path, LARGEST_FILE)
        if b"\0" in data[:8192]:
            raise ValueError(f"{self.path} is not text. For a picture, use view_image.")
        text = data.decode(errors="replace")
        note = _part_note(self.part, math.ceil(len(text) / LONGEST_OUTPUT))
        return Result(f"{note}{text[(self.part - 1) * LONGEST_OUTPUT : self.part * LONGEST_OUTPUT]}")


class Write(Tool):
    """Create or replace a file in the workspace, and any folders that it needs."""

    name = "write"
    path: FilePath
    content: str

    def use(self, place: Place) -> Result:
        place.write(_in_workspace(place, self.path), self.content.encode())
        return Result(f"Wrote {self.path}.")


class Edit(Tool):
    """Replace an exact text in a file of the workspace. It must occur once, unless replace_all is true."""

    name = "edit"
    path: FilePath
    old_string: Annotated[str, Meta(min_length=1)]
    new_string: str
    replace_all: bool = False

    def use(self, place: Place) -> Result:
        path, old = _in_workspace(place, self.path), self.old_string.encode()
        data = place.read(path, LARGEST_FILE)
        if (count := data.count(old)) != 1 and not (count and self.replace_all):
            raise ValueError(f"old_string occurs {count} times in {self.path}. Nothing was changed.")
        place.write(path, data.replace(old, self.new_string.encode()))
        return Result(f"Edited {self.path}.")


class Shell(Tool):
    """Run a shell script. Each starts afresh in the workspace, with no input. End a server's command with &."""

    name = "shell"
    command: str
    timeout_seconds: Annotated[int, Meta(ge=1, le=LONGEST_COMMAND_SECONDS)] = 300

    def use(self, place: Place) -> Result:
        code, output = place.shell(RUN_COMMAND, str(self.timeout_seconds), stdin=self.command.encode())
        cause = f" (killed: past {self.timeout_seconds} s, or out of memory)" if code == KILLED else ""
        ending = f"\nExit code {code}{cause}" if code else ""
        return Result(output.decode(errors="replace") + ending, bool(code), code)


class ViewImage(Tool):
    """Look at a picture. A tall one comes in parts, from the top."""

    name = "view_image"
    path: FilePath
    part: Annotated[int, Meta(ge=1)] = 1

    def use(self, place: Place) -> Result:
        # Other formats' decoders can start programs, and this runs outside the container.
        image = Image.open(io.BytesIO(place.read(self.path, LARGEST_FILE)), formats=("PNG", "JPEG", "WEBP", "GIF"))
        width, height = image.size
        if width * height > MOST_PIXELS:
            raise ValueError(f"{self.path} has more than {MOST_PIXELS:,} pixels.")
        step = max(width, PICTURE_SIDE)
        note = _part_note(self.part, math.ceil(height / step))
        top, bottom = (self.part - 1) * step, min(self.part * step, height)
        part = image.crop((0, top, width, bottom)).convert("RGBA")
        part.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        jpeg = io.BytesIO()
        Image.alpha_composite(Image.new("RGBA", part.size, "white"), part).convert("RGB").save(jpeg, "JPEG", quality=85)
        return Result(f"{note}{self.path} is {width} × {height} px. Shown: y {top} to {bottom}.", jpeg=jpeg.getvalue())


TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (Read, Write, Edit, Shell, ViewImage)}


def describe(tool: type[Tool]) -> dict[str, Any]:
    schema = msgspec.json.schema(tool)["$defs"][tool.__name__]
    parameters = {key: schema[key] for key in ("type", "properties", "required")}
    return {"type": "function", "function": {"name": tool.name, "description": tool.__doc__, "parameters": parameters}}


def use(place: Place, name: str, arguments: object) -> Result:
    """A wrong call is the model's to correct, so it is a result."""
    if name not in TOOLS:
        return Result(f"There is no tool “{name}”. There are {', '.join(TOOLS)}.", failed=True)
    try:
        return msgspec.convert(arguments, TOOLS[name], strict=False).use(place)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        return Result(str(error), failed=True)


def _in_workspace(place: Place, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(place.workspace, path))
    if not whole.startswith(f"{place.workspace}/"):
        raise ValueError(f"{path} is outside the workspace, {place.workspace}. Nothing was written.")
    return whole


def _part_note(part: int, parts: int) -> str:
    if part > max(parts, 1):
        raise ValueError(f"The last part is {max(parts, 1)}.")
    return f"[Part {part} of {parts}]\n" if parts > 1 else ""
