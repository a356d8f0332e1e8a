"""The overlay viewer of a run's page. All that it shows is named in the URL."""

import statistics
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from benchmark.models import Evaluation
from benchmark.vista.report import AnchorResult, PageResult, Report, Verdict
from benchmark.vista.task import VistaTask, page_title
from leaderboard.vista import sheets
from leaderboard.vista.sheets import GRADES, Judged, grade


def anchor_url(evaluation: Evaluation, page: str, anchor_id: int | None = None) -> str:
    query = {"evaluation": evaluation.pk, "page": page} | ({} if anchor_id is None else {"anchor": anchor_id})
    return f"{reverse('leaderboard:run', args=[evaluation.run_id])}?{urlencode(query)}#inspector"


def page_score(page: PageResult, strict: bool = False) -> float | None:
    scores = [_verdict(result, strict).score for result in page.anchors if result.anchor.tier == "critical"]
    return statistics.fmean(scores) if scores else None


def _verdict(result: AnchorResult, strict: bool) -> Verdict:
    return result.strict if strict and result.strict else result.vista


@dataclass(frozen=True)
class Choices:
    evaluation: int
    strict: bool
    verdict: str
    kind: str
    bonus: bool

    def url(self, page: str, anchor: int | None = None) -> str:
        state = {
            "evaluation": self.evaluation,
            "page": page,
            "rules": "strict" if self.strict else "",
            "verdict": self.verdict,
            "kind": self.kind,
            "bonus": "1" if self.bonus else "",
            "anchor": "" if anchor is None else anchor,
        }
        return "?" + urlencode({name: value for name, value in state.items() if value != ""})

    def admits(self, judged: Judged) -> bool:
        counts = self.bonus or judged.anchor.tier == "critical"
        return counts and self.verdict in ("", judged.grade) and self.kind in ("", judged.anchor.kind)


def inspect(query: QueryDict, evaluation: Evaluation, report: Report, show_items: bool) -> dict[str, Any]:
    task = evaluation.run.task
    designs = {page.name: page for page in VistaTask.decode(task.read_definition()).pages}
    pages = [page for page in report.pages if page.name in designs]
    if not pages:
        return {"report": report}
    page = next((page for page in pages if page.name == query.get("page")), pages[0])
    has_strict = "strict" in evaluation.metrics
    kinds = sorted({result.anchor.kind for each in pages for result in each.anchors})
    choices = Choices(
        evaluation=evaluation.pk,
        strict=has_strict and query.get("rules", query.get("metric")) == "strict",
        verdict=next((key for key in GRADES if key == query.get("verdict")), ""),
        kind=next((kind for kind in kinds if kind == query.get("kind")), ""),
        bonus=bool(query.get("bonus")),
    )
    design = designs[page.name]
    everything = [
        Judged(
            result,
            _verdict(result, choices.strict),
            sheets.anchor_label(design, result.anchor),
            choices.url(page.name, result.anchor.id) + "#inspector",
        )
        for result in (page.anchors if show_items else [])
    ]
    selected = next((judged for judged in everything if str(judged.anchor.id) == query.get("anchor")), None)
    shown = [judged for judged in everything if choices.admits(judged) or judged is selected]
    pair = [
        sheets.mockup_sheet(task, design, map(sheets.design_mark, shown)),
        sheets.build_sheet(evaluation, design, page, shown),
    ]
    return {
        "report": report,
        "page": page,
        "tabs": [_tab(evaluation, each, choices, show_items) for each in pages],
        "choices": choices,
        "grades": GRADES,
        "kinds": kinds,
        "has_strict": has_strict,
        "show_items": show_items,
        "sheets": sheets.share_width(pair),
        "anchors": [_entry(evaluation, judged, choices.strict) for judged in shown],
        "step_url": reverse("leaderboard:extra", args=[evaluation.pk, "step"]) + choices.url(page.name),
        "selected": selected.anchor.id if selected else None,
        "page_scores": (page_score(page), page_score(page, strict=True) if has_strict else None),
    }


def _tab(evaluation: Evaluation, page: PageResult, choices: Choices, show_items: bool) -> dict[str, Any]:
    counted = [result for result in page.anchors if result.anchor.tier == "critical" and show_items]
    grades = [grade(_verdict(result, choices.strict).score) for result in counted]
    return {
        "page": page,
        "url": choices.url(page.name),
        "image": sheets.evidence_url(evaluation, page.screenshot),
        "score": page_score(page, choices.strict),
        "tally": [(key, grades.count(key)) for key in GRADES if key in grades],
    }


def _entry(evaluation: Evaluation, judged: Judged, strict: bool) -> dict[str, Any]:
    result, evidence = judged.result, judged.verdict.evidence
    return {
        "judged": judged,
        "anchor": judged.anchor,
        "verdict": judged.verdict,
        "target": page_title(judged.anchor.target) if judged.anchor.target else "",
        "after_shot": sheets.evidence_url(evaluation, evidence.screenshot) if evidence else "",
        # The rule set that is not being looked at still has its say.
        "other": result.vista if strict else result.strict,
    }
