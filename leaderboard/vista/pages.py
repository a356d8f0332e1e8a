"""VISTA's parts of the run, task and comparison pages."""

import functools
import json
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from benchmark.models import Evaluation, Task
from benchmark.storage import read_bytes
from benchmark.vista.eval_result import to_eval_result
from benchmark.vista.overlay import draw_overlay
from benchmark.vista.report import PageResult, Report
from benchmark.vista.task import Anchor, MockupPage, VistaTask, page_title
from leaderboard.images import missing_image_as_404
from leaderboard.result_pages import PASS_MARK, ItemRecords, Part
from leaderboard.vista import sheets, steps
from leaderboard.vista.inspector import anchor_url, inspect, page_score
from leaderboard.vista.sheets import Judged, Mark
from replays.links import Link
from replays.models import Trajectory

# This preset escapes HTML, so the <test-id> markers of a brief stay visible.
MARKDOWN = MarkdownIt("js-default").disable("image")


class VistaPages:
    methods_template = "leaderboard/vista/methods.html"
    breakdown_template = ""
    stylesheets = board_tabs = ()
    group_noun = "page"
    item_noun = "anchor"
    kind_noun = "control"
    groups_are_in_order = False

    def group_title(self, group: str) -> str:
        return page_title(group)

    def breakdown(self, tasks: object, rounds: object) -> list[Any]:
        return []

    def run(self, request: HttpRequest, evaluation: Evaluation, show_items: bool) -> Part:
        return Part("leaderboard/vista/run.html", inspect(request.GET, evaluation, _report(evaluation), show_items))

    def task(self, request: HttpRequest, task: Task, condition: str, records: ItemRecords, show_items: bool) -> Part:
        definition = VistaTask.decode(task.read_definition())
        shown = next((page for page in definition.pages if page.name == request.GET.get("page")), definition.pages[0])

        def entry(page: MockupPage, anchor: Anchor) -> dict[str, Any]:
            query = urlencode({"condition": condition, "page": page.name, "anchor": anchor.id})
            record = records.get((page.name, anchor.id))
            return {
                "page": page,
                "anchor": anchor,
                "label": sheets.anchor_label(page, anchor),
                "record": record,
                "grade": sheets.grade(record.best) if record else "plain",
                "url": f"?{query}#inspector",
            }

        pages = definition.pages if show_items else ()
        entries = [entry(page, anchor) for page in pages for anchor in page.anchors if anchor.tier == "critical"]
        on_page = [each for each in entries if each["page"] is shown]
        marks = [
            Mark(e["anchor"], e["label"], e["anchor"].box, e["grade"], e["url"], text=e["anchor"].kind) for e in on_page
        ]
        unpassed = [each for each in entries if each["record"] and each["record"].best < PASS_MARK]
        context = {
            "brief": mark_safe(_render_brief(definition.description(condition))),
            "page": shown,
            "tabs": [(page, sheets.mockup_url(task, page.name)) for page in definition.pages],
            "sheets": [sheets.mockup_sheet(task, shown, marks)],
            "anchors": on_page,
            "selected": next((m.anchor.id for m in marks if str(m.anchor.id) == request.GET.get("anchor")), None),
            "unpassed": sorted(unpassed, key=lambda each: each["record"].best),
            "anchor_count": len(entries),
            "has_records": bool(records),
            "show_items": show_items,
        }
        return Part("leaderboard/vista/task.html", context)

    def side_by_side(self, evaluations: list[Evaluation], group: str, show_items: bool) -> Part:
        task = evaluations[0].run.task
        design = next(page for page in VistaTask.decode(task.read_definition()).pages if page.name == group)
        panes = [sheets.mockup_sheet(task, design, [])]
        for letter, evaluation in zip("AB", evaluations, strict=True):
            page = next((page for page in _report(evaluation).pages if page.name == group), PageResult(group, []))
            counted = [result for result in page.anchors if result.anchor.tier == "critical" and show_items]
            anchors = [
                Judged(r, r.vista, sheets.anchor_label(design, r.anchor), anchor_url(evaluation, group, r.anchor.id))
                for r in counted
            ]
            sheet = sheets.build_sheet(evaluation, design, page, anchors)
            strict = f", strict {page_score(page, strict=True) or 0:.2f}" if "strict" in evaluation.metrics else ""
            sheet.title = f"{letter}: {page_score(page) or 0:.2f}{strict} · {evaluation.run.submission.entrant.model}"
            panes.append(sheet)
        return Part(
            "leaderboard/vista/compare.html", {"sheets": sheets.share_width(panes if panes[0].image else panes[1:])}
        )

    def images(self, evaluation: Evaluation, show_items: bool) -> Collection[str]:
        report = _report(evaluation)
        names = [page.screenshot for page in report.pages]
        if show_items:
            verdicts = (v for page in report.pages for result in page.anchors for v in (result.vista, result.strict))
            names += [verdict.evidence.screenshot for verdict in verdicts if verdict and verdict.evidence]
        return [name for name in names if name]

    def extra(self, request: HttpRequest, evaluation: Evaluation, name: str, show_items: bool) -> HttpResponse:
        if not show_items:
            raise Http404("This suite's anchors are hidden")
        report = _report(evaluation)
        page = next((page for page in report.pages if page.name == request.GET.get("page")), None)
        if name == "eval_result.json":
            return _download(json.dumps(to_eval_result(report), indent=1).encode(), "application/json", name)
        if name == "overlay.png" and page and page.screenshot:
            strict = request.GET.get("rules") == "strict" and "strict" in evaluation.metrics
            with missing_image_as_404():
                overlay = draw_overlay(read_bytes(f"{evaluation.evidence}/{page.screenshot}"), page, strict=strict)
            return _download(overlay, "image/png", f"{page.name}{'.strict' * strict}.overlay.png")
        if name == "step" and page:
            return _go_to_step(request, evaluation, page)
        raise Http404("No such file")

    def step_links(self, evaluation: Evaluation, trajectory: Trajectory) -> Iterable[Link]:
        return _step_links(evaluation, evaluation.created_at, trajectory)

    def episode_link(self, evaluation: Evaluation, key: str) -> None:
        return None


@functools.lru_cache(maxsize=64)
def _step_links(evaluation: Evaluation, _created_at: datetime, trajectory: Trajectory) -> list[Link]:
    """Asked for at every step of a replay. Neither an evaluation nor a log ever changes."""
    return steps.step_links(evaluation, _report(evaluation), trajectory)


def _report(evaluation: Evaluation) -> Report:
    return Report.decode(evaluation.read_report())


def _render_brief(markdown: str) -> str:
    """Its headings move down a level, under the page's own."""
    tokens = MARKDOWN.parse(markdown)
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return str(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


def _download(content: bytes, content_type: str, name: str) -> HttpResponse:
    return HttpResponse(content, content_type, headers={"Content-Disposition": content_disposition_header(True, name)})


def _go_to_step(request: HttpRequest, evaluation: Evaluation, page: PageResult) -> HttpResponse:
    result = next((result for result in page.anchors if str(result.anchor.id) == request.GET.get("anchor")), None)
    trajectory = Trajectory.objects.visible_to(request.user).filter(pk=evaluation.run.trajectory_id or 0).first()
    if result is None or trajectory is None:
        raise Http404("No such anchor or replay")
    verdict = result.strict if request.GET.get("rules") == "strict" and result.strict else result.vista
    if verdict.found and (match := steps.writing_step(trajectory, page, verdict.found)):
        where = f" in {match.path}" if match.path else ""
        messages.info(request, f"Best match, by {match.by}: step {match.step} wrote this element{where}.")
        return redirect(trajectory.step_url(match.step))
    messages.warning(request, "No step of the log writes this element’s test id or its text.")
    return redirect(anchor_url(evaluation, page.name, result.anchor.id).removesuffix("#inspector"))
