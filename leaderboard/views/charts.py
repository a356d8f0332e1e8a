import functools

import plotly
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import compress_string
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from plotly.offline import get_plotlyjs

from leaderboard.charts.catalogue import charts_of
from leaderboard.selection import Selection
from leaderboard.views.boards import board_context, with_tidy_url
from leaderboard.views.responses import precompressed

YEAR = 365 * 24 * 3600


@require_safe
def charts(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    offered = charts_of(selection)
    key = request.GET.get("chart", "")
    if key not in offered:
        key = next((key for key, chart in offered.items() if chart.rows), "")
    chart = offered.get(key)
    drawing = chart.draw(selection) if chart and chart.rows else None
    context = {
        "chart_key": key,
        "chart": chart,
        "chart_tabs": [
            (k, each.label, selection.query(chart=k)) for k, each in offered.items() if each.rows or k == key
        ],
        "without_data": [each.label for each in offered.values() if not each.rows],
        "drawing": drawing,
        "figure": drawing and drawing.figure.to_plotly_json(),
        "left_out": len(selection.rows) - len(chart.rows) if chart else 0,
        "plotly_version": plotly.__version__,
    }
    response = render(request, "leaderboard/charts.html", board_context(selection, "charts", chart=key) | context)
    return with_tidy_url(request, response, selection.query(chart=key))


@require_safe
@cache_control(public=True, max_age=YEAR, immutable=True)
def plotly_script(request: HttpRequest) -> HttpResponse:
    """The copy of plotly.js inside the Python package, so that the two always agree. Links carry its version."""
    return precompressed(request, _compressed_plotly(), "text/javascript; charset=utf-8")


@functools.cache
def _compressed_plotly() -> bytes:
    return compress_string(get_plotlyjs().encode())
