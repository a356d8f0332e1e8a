"""Applies both rule sets to a record: first to learn which probes they need, then to judge what those saw."""

from dataclasses import dataclass

from benchmark.vista.record import Element, Observation, PageRecord, Probe, Record
from benchmark.vista.report import RULES_VERSION, AnchorResult, Evidence, Found, PageResult, Report, Verdict
from benchmark.vista.rules import behavior as vista_behavior
from benchmark.vista.rules.localization import Match, locate
from benchmark.vista.strict import behavior as strict_behavior
from benchmark.vista.strict.destination import Atlas
from benchmark.vista.strict.placement import Placement, place
from benchmark.vista.task import Anchor, MockupPage, VistaTask
from benchmark.vista.words import local_address


@dataclass(frozen=True)
class _Pairing:
    """An anchor, the element that each rule set gave it, and the probes that they ask for."""

    anchor: Anchor
    match: Match
    placement: Placement
    vista_probe: Probe | None
    strict_probe: Probe | None


def plan_probes(task: VistaTask, record: Record) -> list[list[Probe]]:
    atlas = Atlas(record)
    return [
        sorted(
            {
                probe
                for pair in _pair(task, record, page, seen, atlas)
                for probe in (pair.vista_probe, pair.strict_probe)
                if probe
            }
        )
        for page, seen in zip(task.pages, record.pages, strict=True)
    ]


def score(task: VistaTask, record: Record) -> Report:
    """Raises `MissingObservation` if these rules ask for a probe that the record lacks."""
    atlas = Atlas(record)
    seen_pages = record.pages or [PageRecord(page.name, record.failure) for page in task.pages]
    pages = []
    for page, seen in zip(task.pages, seen_pages, strict=True):
        results = [_judge(pair, seen, record, atlas) for pair in _pair(task, record, page, seen, atlas)]
        if seen.problem:
            nothing = Verdict(0.0, 0.0, seen.problem)
            results = [AnchorResult(anchor, nothing, nothing) for anchor in page.anchors]
        url = local_address(seen.url) if seen.url else None
        evidence = seen.screenshot, seen.screenshot_size, seen.console_errors, seen.failed_requests
        pages.append(PageResult(page.name, results, url, seen.problem, *evidence))
    bypassed = any(page.visitor == "faked" and not page.problem for page in record.pages)
    return Report(task.name, record.condition, RULES_VERSION, pages, record.failure, record.login, bypassed)


def _pair(task: VistaTask, record: Record, page: MockupPage, seen: PageRecord, atlas: Atlas) -> list[_Pairing]:
    if seen.problem or not page.anchors:
        return []
    matches = locate(page, seen.elements, task.description(record.condition))
    placements = place(page, seen, atlas)
    if seen.visitor == "faked":
        placements = [Placement(p.expected, "A visitor cannot sign in to reach this page.") for p in placements]
    return [
        _Pairing(
            anchor,
            match,
            placement,
            None if match.element is None else vista_behavior.probe_for(anchor, match.element),
            None
            if (index := placement.element) is None
            else strict_behavior.probe_for(anchor, index, seen.elements[index]),
        )
        for anchor, match, placement in zip(page.anchors, matches, placements, strict=True)
    ]


def _judge(pair: _Pairing, seen: PageRecord, record: Record, atlas: Atlas) -> AnchorResult:
    anchor, match, placement = pair.anchor, pair.match, pair.placement
    vista = Verdict(match.localization, 0.0, match.note, expected=match.expected)
    if match.element is not None:
        element = seen.elements[match.element]
        vista.found = _found(element)
        if pair.vista_probe:
            observation = seen.observed(pair.vista_probe)
            vista.behavior, vista.behavior_note = vista_behavior.judge(anchor, observation, record.home)
            vista.evidence = _evidence(observation)
        else:
            vista.behavior, vista.behavior_note = vista_behavior.judge_unused(anchor, element)

    strict = Verdict(placement.localization, 0.0, placement.note, expected=placement.expected)
    if pair.strict_probe:
        observation = seen.observed(pair.strict_probe)
        element = seen.elements[pair.strict_probe.element]
        strict.behavior, strict.behavior_note = strict_behavior.judge(anchor, element, observation, atlas)
        strict.found, strict.evidence = _found(element), _evidence(observation)
    return AnchorResult(anchor, vista, strict, match.pinned, match.tier, match.measure)


def _found(element: Element) -> Found:
    return Found(element.tag, element.box, element.text[:60], element.href, element.testid)


def _evidence(observation: Observation) -> Evidence:
    probe, effects = observation.probe, observation.effects
    typed = observation.typing.typed if observation.typing else ""
    if observation.problem:
        action = "Tried to use it"
    elif probe.method == "script":
        action = f"Set its value to “{typed}” by script" if probe.action == "type" else "Clicked it by script"
    elif probe.action == "submit":
        action = "Filled in its form, then clicked it with the mouse"
    else:
        action = f"Typed “{typed}” on the keyboard" if typed else "Clicked it with the mouse"
    view = observation.later or (observation.after.view if observation.after else None)
    arrived = local_address(view.url) if view and (effects.navigated or observation.later) else ""
    return Evidence(action, effects.left_to or effects.new_tab or arrived, observation.screenshot)
