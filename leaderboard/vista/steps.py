"""From an anchor to the step that wrote its element, and back. Both are best matches, and say so."""

from benchmark.models import Evaluation
from benchmark.vista.report import Found, PageResult, Report
from leaderboard.vista.inspector import anchor_url
from replays.authorship import Match, Wanted, find_writing_steps
from replays.links import Link
from replays.models import Trajectory


def _wanted(page: PageResult, found: Found) -> Wanted:
    return Wanted(found.testid or "", found.text, page.name)


def writing_step(trajectory: Trajectory, page: PageResult, found: Found) -> Match | None:
    return find_writing_steps(trajectory, [_wanted(page, found)])[0]


def step_links(evaluation: Evaluation, report: Report, trajectory: Trajectory) -> list[Link]:
    """An element that many pages share, as a menu's are, gets one link: to the first of its anchors."""
    anchors = [
        (page, result.anchor, _wanted(page, result.vista.found))
        for page in report.pages
        for result in page.anchors
        if result.anchor.tier == "critical" and result.vista.found
    ]
    matches = find_writing_steps(trajectory, [wanted for _page, _anchor, wanted in anchors])
    links: dict[tuple[int, str], Link] = {}
    for (page, anchor, wanted), match in zip(anchors, matches, strict=True):
        if match:
            name = " ".join((wanted.text or wanted.test_id).split())[:40]
            title = f"Best match, by {match.by}: anchor {anchor.id} of the page {page.title}"
            link = Link(
                f"Anchor “{name}” (best match)", anchor_url(evaluation, page.name, anchor.id), match.step, title
            )
            links.setdefault((match.step, name), link)
    return list(links.values())
