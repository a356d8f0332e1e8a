"""A command's output as a terminal would have left it, in its colours."""

import re
from html import escape

from replays.formats.reader import ANSI_ESCAPE

STYLE_CODE = re.compile(r"\x1b\[([\d;]{0,60})m")
# Progress bars redraw their line after a carriage return or a move to the first column.
REDRAW = re.compile(r"\r|\x1b\[[01]?G")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
FLAGS = {1: ("weight", "bold"), 2: ("weight", "dim"), 3: ("slant", "italic"), 4: ("line", "underline")}
RESETS = {22: "weight", 23: "slant", 24: "line", 39: "fg", 49: "bg"}


def plain(line: str) -> str:
    return CONTROL.sub("", ANSI_ESCAPE.sub("", line))


def _palette(index: int) -> str:
    """One of the 256 indexed colours. The first 16 are the stylesheet's."""
    if index < 16:
        return f"var(--ansi-{index % 8})"
    if index >= 232:
        return _rgb([8 + (index - 232) * 10] * 3)
    return _rgb([level and 55 + level * 40 for level in ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)])


def _rgb(levels: list[int]) -> str:
    return "#" + "".join(f"{min(level, 255):02x}" for level in [*levels, 0, 0, 0][:3])


def _restyle(style: dict[str, str], parameters: str) -> None:
    codes = iter([int(code or 0) for code in parameters.split(";")])
    for code in codes:
        if code == 0:
            style.clear()
        elif code in FLAGS:
            style.update([FLAGS[code]])
        elif code in RESETS:
            style.pop(RESETS[code], None)
        elif code in (38, 48):
            is_indexed = next(codes, 5) == 5
            colour = _palette(next(codes, 7)) if is_indexed else _rgb([next(codes, 0) for _ in range(3)])
            style["fg" if code == 38 else "bg"] = colour
        elif code // 10 in (3, 9, 4, 10) and code % 10 < 8:
            style["fg" if code // 10 in (3, 9) else "bg"] = _palette(code % 10)


def _span(text: str, style: dict[str, str]) -> str:
    text = escape(plain(text), quote=False)
    if not text or not style:
        return text
    classes = " ".join(style[key] for key in ("weight", "slant", "line") if key in style)
    colours = f"color:{style['fg']}" if "fg" in style else ""
    if "bg" in style:
        # Our palette is light, to be read on a dark terminal, so text on it must be dark.
        colours = f"background:{style['bg']};color:var(--terminal)"
    return f'<span class="{classes}" style="{colours}">{text}</span>'


def terminal_lines(lines: list[str]) -> list[str]:
    style: dict[str, str] = {}
    html = []
    for line in lines:
        drawn = next((part for part in reversed(REDRAW.split(line)) if plain(part)), line)
        pieces = []
        for position, part in enumerate(STYLE_CODE.split(drawn)):
            if position % 2:
                _restyle(style, part)
            else:
                pieces.append(_span(part, style))
        html.append("".join(pieces))
    return html
