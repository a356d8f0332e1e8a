"""VISTA's own result files, in and out."""

import json
from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct

from benchmark.faults import BadInput
from benchmark.vista.geometry import Box
from benchmark.vista.report import AnchorResult, Found, PageResult, Report, Verdict
from benchmark.vista.task import Anchor, VistaTask

TIER_NAMES = {
    1: "tier1_iou>=0.3",
    2: "tier2_iou>=0.1",
    3: "tier3_dist<=150",
    4: "tier4_dist<=600",
    5: "tier5_text_sim",
    None: "missed",
}
TIER_NOTES = {
    1: "In place.",
    2: "Roughly in place.",
    3: "Near its place.",
    4: "Far from its place.",
    5: "Found by its wording.",
}
PUBLISHED_RULES = "published"


def to_eval_result(report: Report, model: str | None = None) -> dict[str, Any]:
    results = [_row(page, result) for page in report.pages for result in page.anchors]
    metrics = {key: round(value, 3) for key, value in report.metrics().items()}
    tiers = Counter(row.get("match_tier") for row in results)
    summary: dict[str, Any] = {
        "task": report.task,
        "variant": report.condition,
        "model": model,
        "auth_bypass_used": report.auth_bypass_used,
        **{f"n_{tier}": sum(row["tier"] == tier for row in results) for tier in ("critical", "bonus")},
        **{
            f"found_{tier}": sum(row["tier"] == tier and row["found"] for row in results)
            for tier in ("critical", "bonus")
        },
        "avg_localization_critical": metrics["localization"],
        "avg_behavior_critical": metrics["behavior"],
        "combined_score_critical": metrics["score"],
        "strict_score": metrics.get("strict"),
        "tier_distribution": {name: tiers[tier] for tier, name in TIER_NAMES.items()},
        "rules_version": report.rules_version,
        "failure": report.failure or None,
    }
    return {"summary": summary, "results": results}


def _row(page: PageResult, result: AnchorResult) -> dict[str, Any]:
    anchor, verdict, strict = result.anchor, result.vista, result.strict
    row: dict[str, Any] = {"page": page.name, "id": anchor.id, "type": anchor.type, "subtype": anchor.subtype}
    row |= {"tier": anchor.tier, "url": page.url, "found": verdict.found is not None}
    if found := verdict.found:
        row |= {
            "candidate_tag": found.tag,
            "candidate_text": found.text,
            "candidate_href": found.href,
            "candidate_testid": found.testid,
            "match_tier": result.match_tier,
            "iou_or_dist": round(result.match_measure or 0, 3),
            "match_bbox": msgspec.structs.asdict(found.box),
        }
    target = found.box if found and result.pinned else verdict.expected or anchor.box
    row |= {"target_bbox": msgspec.structs.asdict(target), "is_anchor": result.pinned}
    row |= {"localization": verdict.localization, "behavior": verdict.behavior, "note": verdict.note}
    if strict:
        row["strict"] = {"localization": strict.localization, "behavior": strict.behavior, "note": strict.note}
    return row


class _Row(Struct):
    page: str
    id: int
    localization: float
    behavior: float
    url: str | None = None
    note: str | None = None
    is_anchor: bool = False
    match_tier: int | None = None
    iou_or_dist: float | None = None
    candidate_tag: str | None = None
    candidate_text: str | None = None
    candidate_href: str | None = None
    candidate_testid: str | None = None
    target_bbox: dict[str, float] | None = None
    match_bbox: dict[str, float] | None = None


class _File(Struct):
    results: list[_Row]
    summary: dict[str, Any] = {}


def read_eval_result(task: VistaTask, condition: str, data: bytes) -> Report:
    """The results that VISTA's own scorer wrote for a task. `BadInput` if they are not for these anchors."""
    try:
        # Half an emoji in a page's text is valid JSON, but cannot be stored.
        text = json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace")
        file = msgspec.json.decode(text, type=_File)
        rows = {(row.page, row.id): row for row in file.results}
        pages = [
            PageResult(
                page.name,
                [_result(anchor, rows[page.name, anchor.id]) for anchor in page.anchors],
                next((row.url for row in file.results if row.page == page.name), None),
            )
            for page in task.pages
        ]
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInput(f"eval_result.json cannot be read: {error}") from error
    except KeyError as error:
        raise BadInput(f"eval_result.json has no result for anchor {error} of {task.name}") from error
    return Report(
        task.name, condition, PUBLISHED_RULES, pages, auth_bypass_used=bool(file.summary.get("auth_bypass_used"))
    )


def _result(anchor: Anchor, row: _Row) -> AnchorResult:
    placed = "Pinned." if row.is_anchor else TIER_NOTES.get(row.match_tier or 0, "Not found.")
    verdict = Verdict(row.localization, row.behavior, placed, f"VISTA's note: {row.note}" if row.note else "")
    verdict.expected = Box(**row.target_bbox) if row.target_bbox else None
    if row.match_bbox:
        box = Box(**row.match_bbox)
        verdict.found = Found(
            row.candidate_tag or "", box, row.candidate_text or "", row.candidate_href, row.candidate_testid
        )
    return AnchorResult(anchor, verdict, None, row.is_anchor, row.match_tier, row.iou_or_dist)
