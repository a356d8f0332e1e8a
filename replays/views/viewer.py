"""The replay page. `?part=` gives one piece of it, which the page's script swaps in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from replays import summary
from replays.bodies import Replay
from replays.display.panels import Painter
from replays.display.timeline import timeline
from replays.formats.steps import Step
from replays.links import links_for
from replays.models import JUDGE_EPISODES
from replays.search import snippet
from replays.selection import GROUPS, Selection, after, before, group_of, select, whole_number
from replays.store.layout import Row
from replays.views import open_replay, step_or_404
from replays.views.files import files_context

LABELS = {"prompt": "Prompt", "message": "Message", "reasoning": "Reasoning", "notice": "Notice", "unknown": "Raw"}
# Where a harness's own name for a tool is long or obscure.
TOOL_LABELS = {
    "command_execution": "shell",
    "shell_exec": "shell",
    "file_change": "edit",
    "shell_write_content_to_file": "write",
}
ROWS_BEFORE, ROWS_AFTER, ROWS_MORE = 15, 30, 60
# A match's row shows its words, so its step must be read.
MATCH_ROWS_BEFORE, MATCH_ROWS_AFTER = 8, 20


class ListRow(NamedTuple):
    number: int
    group: str
    kind: str
    label: str
    title: str
    time: str
    depth: int
    match: tuple[str, str, str] | None


def _label(item: Row | Step) -> str:
    return LABELS.get(item.kind) or TOOL_LABELS.get(item.tool, item.tool)


def _title_adds_something(step: Step) -> bool:
    """A title made from the start of the text, the command or the file's name would only repeat the panel below it."""
    if step.command:
        return b'"description":' in step.arguments
    return not step.changes and not (step.text and (step.kind != "call" or step.text.startswith(step.title[:30])))


class Viewer:
    def __init__(self, request: HttpRequest, replay: Replay) -> None:
        self.request, self.replay, self.trajectory = request, replay, replay.trajectory
        self.selection = Selection.from_query(request.GET)
        self.numbers, self.stopped_early = select(replay, self.selection)
        self.view = request.GET.get("view") if request.GET.get("view") in ("raw", "files") else None
        self.file = request.GET.get("file") if self.view == "files" else None

    def link_to(self, selection: Selection) -> str:
        """A query string that keeps the open tab."""
        return selection.url(view=self.view, file=self.file)

    def opening_step(self) -> int:
        if self.trajectory.is_running and not self.selection:
            return self.trajectory.step_count
        if self.trajectory.collection == JUDGE_EPISODES and not self.selection:
            # Before it stand the judge's instructions, which are the same in every episode.
            return next((row.number for row in self.replay.rows if row.kind == "prompt"), 1)
        return next(iter(self.numbers), 1)

    def common(self, number: int) -> dict[str, Any]:
        return {
            "trajectory": self.trajectory,
            "selection": self.selection,
            "number": number,
            "base": self.trajectory.get_absolute_url(),
            "state": self.link_to(self.selection),
            "view": self.view,
            "file": self.file,
        }

    def heading(self) -> dict[str, Any]:
        versions = (version for history in self.replay.index.files.values() for version in history)
        has_contents = any(version.line_count is not None for version in versions)
        return {"totals": summary.figures(self.trajectory), "has_contents": has_contents}

    def step(self, number: int) -> dict[str, Any]:
        replay, selection = self.replay, self.selection
        in_full = "all" in self.request.GET
        is_preview = not (in_full or selection.query or self.view)
        step, row = step_or_404(replay, number, abridged=is_preview), replay.rows[number - 1]
        painter = Painter(replay.root, selection.query, in_full, is_abridged=is_preview and bool(row.abridged))
        links = links_for(self.request, self.trajectory)
        failures = [row.number for row in replay.rows if row.work == "failure"]
        context = {
            "step": step,
            "row": row,
            "label": _label(step),
            "group": group_of(row),
            "has_heading": bool(self.view) or _title_adds_something(step),
            "time": summary.clock(step.seconds),
            "parent": replay.rows[step.parent - 1] if step.parent else None,
            "children": sum(row.parent == number for row in replay.rows) if step.kind == "call" else 0,
            "only_children": self.link_to(Selection(agent=number)),
            "previous": next(iter(before(self.numbers, number)), None),
            "next": next(iter(after(self.numbers, number)), None),
            "next_error": next(iter(after(failures, number) or failures), None),
            "tabs": [
                (name, view, selection.url(view=view))
                for name, view in (("Step", None), ("Files", "files"), ("Raw", "raw"))
            ],
            "in_full": painter.in_full,
            "full_url": selection.url(view=self.view, file=self.file, all=1),
            "links": [link for link in links if link.step == number],
            "page_links": [link for link in links if link.step is None],
        }
        if self.view == "files":
            return context | files_context(replay, number, self.file, selection, painter)
        if self.view == "raw":
            return context | {"panels": [(painter.json("", event), "") for event in replay.raw_events(step)]}
        panels = painter.step(step)
        urls = [
            selection.url(view="files", file=panel.path) if panel.path in replay.index.files else "" for panel in panels
        ]
        return context | {
            "panels": list(zip(panels, urls, strict=True)),
            # A picture says more than the text of the same result, so it comes first.
            "images_before": len(panels) - bool(panels and step.output and step.output.strip()),
            "touched": [change.path for change in step.changes if change.action == "touch"],
        }

    def rows(self, numbers: Sequence[int]) -> dict[str, Any]:
        replay, query = self.replay, self.selection.query
        rows = [
            ListRow(
                row.number,
                group_of(row),
                row.kind,
                _label(row),
                row.title,
                summary.clock(row.seconds),
                min(row.depth, 4),
                snippet(replay.step(row.number), replay.root, query) if query else None,
            )
            for row in (replay.rows[number - 1] for number in numbers)
        ]
        is_capped = self.stopped_early and self.numbers[-1] in numbers
        return {
            "rows": rows,
            "earlier": next(iter(before(self.numbers, numbers[0])), None) if numbers else None,
            "later": next(iter(after(self.numbers, numbers[-1])), None) if numbers else None,
            "more_matches": self.link_to(replace(self.selection, skip=numbers[-1])) if is_capped else "",
        }

    def rows_around(self, number: int) -> dict[str, Any]:
        earlier, later = (MATCH_ROWS_BEFORE, MATCH_ROWS_AFTER) if self.selection.query else (ROWS_BEFORE, ROWS_AFTER)
        return self.rows([*before(self.numbers, number, earlier), *after(self.numbers, number - 1, later)])

    def outline(self, number: int) -> dict[str, Any]:
        """The timeline, the filters and the rows around a step."""
        selection, all_rows = self.selection, self.replay.rows
        counts = Counter(map(group_of, all_rows))
        filters = []
        for group in filter(counts.__contains__, GROUPS):
            toggled = tuple(name for name in GROUPS if (name in selection.groups) != (name == group))
            filters.append(
                (
                    group,
                    counts[group],
                    group in selection.groups,
                    self.link_to(replace(selection, groups=toggled, skip=None)),
                )
            )
        bars, paths = timeline(all_rows, set(self.numbers) if selection else None)
        return self.rows_around(number) | {
            "filters": filters,
            "bars": bars,
            "paths": paths,
            "match_count": len(self.numbers),
            "is_capped": self.stopped_early,
            "unfiltered": self.link_to(Selection()),
        }


@require_safe
@cache_control(private=True, no_cache=True)
def replay_page(request: HttpRequest, pk: int, number: int | None = None) -> HttpResponse:
    try:
        return _draw(Viewer(request, open_replay(request, pk)), number)
    except FileNotFoundError:
        # A live trajectory moved to a new folder while this one was being read.
        return _draw(Viewer(request, open_replay(request, pk)), number)


def _draw(viewer: Viewer, number: int | None) -> HttpResponse:
    request, trajectory = viewer.request, viewer.trajectory
    if (part := request.GET.get("part")) == "version":
        return HttpResponse(trajectory.version, "text/plain")
    if (typed := whole_number(request.GET.get("step"))) is not None:
        typed = max(min(typed, trajectory.step_count), 1)
        return redirect(trajectory.step_url(typed) + viewer.link_to(viewer.selection))
    if number is None and not trajectory.step_count:
        return render(request, "replays/replay.html", viewer.common(0) | viewer.heading())
    if number is None:
        number = viewer.opening_step()
    context = viewer.common(number)
    if part == "around":
        return render(request, "replays/rows.html", context | viewer.rows_around(number))
    if part in ("earlier", "later"):
        count = MATCH_ROWS_AFTER if viewer.selection.query else ROWS_MORE
        numbers = (
            before(viewer.numbers, number + 1, count) if part == "earlier" else after(viewer.numbers, number - 1, count)
        )
        return render(request, "replays/rows.html", context | viewer.rows(numbers) | {"part": part})
    context |= viewer.step(number)
    if part == "step":
        return render(request, "replays/step.html", context)
    context |= viewer.outline(number)
    if part == "viewer":
        return render(request, "replays/viewer.html", context)
    return render(request, "replays/replay.html", context | viewer.heading())
