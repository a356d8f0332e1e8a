"""FronTalk's parts of the run, task and comparison pages."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.text import Truncator

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.conversation import CONVERSATION_FILE, Conversation, drawing_file, site_folder
from benchmark.frontalk.report import Report
from benchmark.frontalk.task import Dialogue
from benchmark.inquiries import may_inquire
from benchmark.live import live_sites
from benchmark.models import Evaluation, Task
from benchmark.run_files import open_run_files
from leaderboard.frontalk.breakdown import break_down
from leaderboard.frontalk.changes import changes_of
from leaderboard.frontalk.grid import Line, episode_url, lines_of
from leaderboard.result_pages import PASS_MARK, ItemRecords, Part
from replays.links import Link
from replays.models import Trajectory
from replays.selection import whole_number

LARGEST_FILE = 32 << 20
OUTCOMES = {1: "Win", 0.5: "Tie", 0: "Loss"}


class FronTalkPages:
    methods_template = "leaderboard/frontalk/methods.html"
    breakdown_template = "leaderboard/frontalk/breakdown.html"
    breakdown = staticmethod(break_down)
    stylesheets = ("css/replays/panels.css", "css/leaderboard/dialogue.css")
    board_tabs = (("audit", "Judge"),)
    group_noun = "turn"
    item_noun = "test"
    kind_noun = "test"
    groups_are_in_order = True

    def group_title(self, group: str) -> str:
        return f"Turn {group}"

    def run(self, request: HttpRequest, evaluation: Evaluation, show_items: bool) -> Part:
        run, report, dialogue = evaluation.run, _report(evaluation), _dialogue(evaluation.run.task)
        lines, sites = lines_of(evaluation, dialogue, report), live_sites(run)
        turns = [
            {
                "number": number,
                "turn": turn,
                "lines": (own := [line for line in lines if line.result.turn == number]),
                "passed": sum(line.cells[-1].grade == "pass" for line in own),
                "judged": sum(bool(line.result.final) for line in own),
                "lost": sum(line.result.is_lost for line in own),
                "screenshot": _screenshot_url(evaluation, report, number),
                "site": sites.get(str(number)),
            }
            for number, turn in enumerate(dialogue.turns)
        ]
        context = {
            "dialogue": dialogue,
            "report": report,
            "turns": turns,
            "here": f"{request.path}?evaluation={evaluation.pk}",
            "show_items": show_items,
            "fates": Counter(line.fate for line in lines).most_common(),
            "only_lost": "lost" in request.GET and any(line.result.is_lost for line in lines),
            "lost_count": sum(line.result.is_lost for line in lines),
            "chosen": next((line for line in lines if _is_asked_for(line, request)), None),
            "may_inquire": may_inquire(request.user, run) and evaluation.judge == run.submission.judge,
            "usability": _usability(evaluation, report, show_items),
        }
        number = whole_number(request.GET.get("turn"))
        if number is not None and number < len(turns):
            context["shown"] = turns[number] | _turn(evaluation, number, in_full="all" in request.GET)
        return Part("leaderboard/frontalk/run.html", context)

    def task(self, request: HttpRequest, task: Task, condition: str, records: ItemRecords, show_items: bool) -> Part:
        dialogue = _dialogue(task)
        turns = [
            (turn, [(test, records.get((str(at), number))) for number, test in enumerate(turn.tests) if show_items])
            for at, turn in enumerate(dialogue.turns)
        ]
        context = {
            "dialogue": dialogue,
            "turns": turns,
            "show_items": show_items,
            "has_records": bool(records) and show_items,
            "unpassed": sum(record.best < PASS_MARK for record in records.values()),
        }
        return Part("leaderboard/frontalk/task.html", context)

    def side_by_side(self, evaluations: list[Evaluation], group: str, show_items: bool) -> Part:
        number, dialogue = int(group), _dialogue(evaluations[0].run.task)
        sides, columns = [], []
        for letter, evaluation in zip("AB", evaluations, strict=True):
            report = _report(evaluation)
            columns.append([line for line in lines_of(evaluation, dialogue, report) if line.result.turn == number])
            shot = _screenshot_url(evaluation, report, report.last_turn)
            sides.append((letter, evaluation, shot, live_sites(evaluation.run).get(str(report.last_turn))))
        context = {
            "turn": dialogue.turns[number],
            "turn_number": number,
            "sides": sides,
            "pairs": list(zip(*columns, strict=True)) if show_items else [],
        }
        return Part("leaderboard/frontalk/compare.html", context)

    def images(self, evaluation: Evaluation, show_items: bool) -> Collection[str]:
        return [name for _turn, name in sorted(_report(evaluation).screenshots.items(), reverse=True)]

    def extra(self, request: HttpRequest, evaluation: Evaluation, name: str, show_items: bool) -> HttpResponseBase:
        if name == "report.json" and show_items:
            return FileResponse(evaluation.report.open(), as_attachment=True, filename=name)
        turn = whole_number(request.GET.get("turn"))
        if name == "drawing.png" and turn is not None:
            with open_run_files(evaluation.run) as files:
                if drawing := _read(files, drawing_file(turn)):
                    response = HttpResponse(drawing, "image/png")
                    patch_cache_control(response, private=True, max_age=3600)
                    return response
        raise Http404("No such file")

    def step_links(self, evaluation: Evaluation, trajectory: Trajectory) -> Iterable[Link]:
        return ()

    def episode_link(self, evaluation: Evaluation, key: str) -> Link | None:
        report = _report(evaluation)
        page = f"{reverse('leaderboard:run', args=[evaluation.run_id])}?evaluation={evaluation.pk}"
        for line in lines_of(evaluation, _dialogue(evaluation.run.task), report):
            for cell in reversed(line.judged):
                if cell.verdict and cell.verdict.episode == key:
                    label = (
                        f"{cell.grade.capitalize()} on turn {cell.turn}: {Truncator(line.test.condition).chars(140)}"
                    )
                    return Link(label, f"{page}&test={line.key}#chosen", title="This verdict among the others")
        parts = (report.usability.visit, *report.usability.comparisons) if report.usability else ()
        return Link("Usability", f"{page}#usability") if any(part and part.episode == key for part in parts) else None


def _report(evaluation: Evaluation) -> Report:
    return Report.decode(evaluation.read_report())


def _dialogue(task: Task) -> Dialogue:
    return Dialogue.decode(task.read_definition())


def _screenshot_url(evaluation: Evaluation, report: Report, turn: int) -> str:
    name = report.screenshots.get(turn)
    return reverse("leaderboard:image", args=[evaluation.pk, name]) if name else ""


def _is_asked_for(line: Line, request: HttpRequest) -> bool:
    episode = request.GET.get("episode")
    has_episode = bool(episode) and any(cell.verdict and cell.verdict.episode == episode for cell in line.cells)
    return has_episode or line.key == request.GET.get("test")


def _read(files: FileTree, path: str) -> bytes:
    try:
        return files.read(path, LARGEST_FILE) if path in files.paths else b""
    except BadInput:
        return b""


def _turn(evaluation: Evaluation, number: int, *, in_full: bool) -> dict[str, Any]:
    """What the coder was sent in one turn, and what it changed."""
    with open_run_files(evaluation.run) as files:
        sent = Conversation.decode(_read(files, CONVERSATION_FILE) or b"{}").instructions
        has_site = bool(files.under(site_folder(number)))
        earlier = next((turn for turn in reversed(range(number)) if files.under(site_folder(turn))), None)
        panels, has_more = changes_of(files, earlier, number, in_full=in_full) if has_site else ([], False)
        return {
            "instruction": sent[number] if number < len(sent) else "",
            "has_drawing": drawing_file(number) in files.paths,
            "has_site": has_site,
            "earlier": earlier,
            "panels": panels,
            "has_more": has_more,
            "in_full": in_full,
        }


def _usability(evaluation: Evaluation, report: Report, show_items: bool) -> dict[str, Any] | None:
    if not (usability := report.usability):
        return None

    def url(key: str) -> str:
        return episode_url(evaluation.run_id, key) if show_items else ""

    comparisons = [
        {"letter": letter, "outcome": OUTCOMES.get(each.score, ""), "reason": each.reason, "url": url(each.episode)}
        for letter, each in zip("AB", usability.comparisons, strict=True)
    ]
    return {
        "visit": usability.visit,
        "visit_url": url(usability.visit.episode) if usability.visit else "",
        "comparisons": comparisons,
        "is_easy": usability.reference_is_cut_short,
    }
