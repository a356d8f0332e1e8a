"""What every chart is made of. The page's script adds the theme, so nothing here knows light from dark."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

# After Okabe and Ito, whose colours stay apart for colour-blind readers. Shapes and patterns say the same again.
COLOURS = ("#1b8fa0", "#e69f00", "#8f7ee0", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#8a9499")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star", "cross", "hexagon")
PATTERNS = ("", "/", "", ".", "", "\\", "", "x")


@dataclass(frozen=True)
class Drawing:
    """A figure, and a table of the same numbers for those who cannot see it."""

    figure: go.Figure
    headers: list[str]
    lines: list[list[str]]


def plain(text: str, longest: int = 200) -> str:
    """Plotly reads a few HTML tags in any text, links among them."""
    return html.escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


def wrapped(label: str) -> str:
    return "<br>".join(map(plain, textwrap.wrap(label, 12, max_lines=3, placeholder="…")))


def nth(choices: Sequence[str], number: int) -> str:
    return choices[number % len(choices)]


def figure(traces: Sequence[Any], height: int = 520, **layout: Any) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    return go.Figure(list(traces), {"template": {}, "height": height, "legend": legend, "showlegend": True, **layout})
