"""A small suite, and results on it made to order. Scoring is not what these tests are about, so no browser runs."""

import functools
import io
import itertools
import json
import uuid

from PIL import Image

from benchmark.jobs.scoring import build_evaluation
from benchmark.models import Entrant, Run, Submission, Suite, Task
from benchmark.signals import results_changed
from benchmark.storage import store_bytes
from benchmark.vista.geometry import Box
from benchmark.vista.plugin import scored
from benchmark.vista.report import RULES_VERSION, AnchorResult, Evidence, Found, PageResult, Report, Verdict
from benchmark.vista.task import Anchor, MockupPage, VistaTask
from replays.ingest import store_trajectory

TASKS = ("1_shop", "2_forum", "3_blog", "4_chat", "5_mail")
HOME = MockupPage(
    "01_Home",
    1000,
    700,
    1,
    (
        Anchor(1, "navigate", "critical", Box(100, 40, 120, 40), target="02_Archive", reasoning="Opens the archive"),
        Anchor(2, "input", "critical", Box(100, 200, 400, 40), reasoning="Search box"),
        Anchor(3, "click", "bonus", Box(700, 40, 60, 40), reasoning="Logo"),
    ),
)
ARCHIVE = MockupPage(
    "02_Archive",
    1000,
    10_000,
    1,
    (
        Anchor(1, "toggle", "critical", Box(100, 100, 60, 30), reasoning="Dark mode"),
        Anchor(2, "navigate", "critical", Box(800, 9_800, 120, 40), target="01_Home", reasoning="Back to the start"),
    ),
)
PAGES = (HOME, ARCHIVE)
BRIEF = "# Shop\n\nA search box <search>.\n\n<script>alert(1)</script> ![tracker](https://example.org/pixel.png)"


@functools.cache
def picture(width, height):
    png = io.BytesIO()
    Image.new("L", (width, height), 230).save(png, "PNG")
    return png.getvalue()


def make_suite(slug="vista", names=TASKS, pages=PAGES, **fields):
    """Only the first task has mockups."""
    suite = Suite.objects.create(benchmark="vista", slug=slug, name=slug.upper(), checksum=slug, **fields)
    for position, name in enumerate(names):
        title = name.partition("_")[2].capitalize()
        pictured = pages if position == 0 else ()
        Task.objects.create(
            suite=suite,
            name=name,
            title=title,
            position=position,
            definition=store_bytes(f"suites/{slug}/{name}", VistaTask(name, title, pages, {"": BRIEF}).encode()),
            items=[[p.name, a.id, a.kind] for p in pages for a in p.anchors if a.tier == "critical"],
            images={p.name: store_bytes(f"suites/{slug}/{p.name}.png", picture(p.width, p.height)) for p in pictured},
        )
    return suite


def make_report(task, marks, *, pictured=True, pages=PAGES):
    """`marks` is the behaviour of each of the four critical anchors, or one figure for all. Strict gives half."""
    behaviors = iter(marks) if isinstance(marks, tuple) else itertools.repeat(marks)

    def result(page, anchor):
        behavior = next(behaviors) if anchor.tier == "critical" else 1
        box = Box(anchor.box.x, anchor.box.y + 60, anchor.box.width, anchor.box.height)
        seen = {
            "expected": anchor.box,
            "found": Found("a", box, anchor.reasoning, testid=f"{page.title.lower()}-{anchor.id}"),
            "evidence": Evidence("Clicked it", "/next", "after-1.png") if pictured else None,
        }
        strict = Verdict(0.5, behavior, "It is 60 px too low.", **seen) if pictured else None
        return AnchorResult(anchor, Verdict(1, behavior, "Pinned by its test id.", "It responded.", **seen), strict)

    results = [
        PageResult(
            page.name,
            [result(page, anchor) for anchor in page.anchors],
            url=f"/{page.title.lower()}",
            screenshot=f"{page.name}.png" if pictured else "",
            screenshot_size=(page.width, page.height),
            console_errors=["TypeError: <b>x</b> is undefined"] if pictured else [],
            failed_requests=["404 /api/me"] if pictured else [],
        )
        for page in pages
    ]
    return Report(task.name, "c4", RULES_VERSION, results)


def evaluate(run, marks, rules=RULES_VERSION):
    pictured = run.submission.origin == "scored"
    folder = f"{run.storage_folder}/{uuid.uuid4().hex}"
    evaluation = build_evaluation(run, rules, scored(make_report(run.task, marks, pictured=pictured)), folder)
    if pictured:
        evaluation.evidence = folder
        for page in PAGES:
            store_bytes(f"{folder}/{page.name}.png", picture(page.width, page.height))
        store_bytes(f"{folder}/after-1.png", picture(1000, 900))
        store_bytes(f"{folder}/observations.json.gz", b"private")
    evaluation.save()
    return evaluation


def enter(suite, model, *rounds, owner=None, public=True, origin="scored", rules=RULES_VERSION, **fields):
    """One submission. A round lists marks by task: a text is the status of an unscored run, None a task left out."""
    identity = {name: fields.pop(name, "") for name in ("harness", "harness_version", "effort")}
    entrant, _ = Entrant.objects.get_or_create(owner=owner, model=model, **identity)
    submission = Submission.objects.create(
        owner=owner, entrant=entrant, suite=suite, origin=origin, is_public=public, name="runs.zip"
    )
    for number, marks in enumerate(rounds, 1):
        for task, mark in zip(suite.tasks.all(), marks, strict=False):
            if mark is not None:
                status = mark if isinstance(mark, str) else "scored"
                run = submission.runs.create(task=task, round=number, status=status, **{"condition": "c4"} | fields)
                if status == "scored":
                    evaluate(run, mark, rules)
    announce(submission)
    return submission


def announce(submission):
    results_changed.send(Run, entrant_id=submission.entrant_id)


def give_log(run, **totals):
    """Step 1 writes anchor 1 of the home page, by test id; step 2 writes anchor 2, by its text alone."""
    files = {"nav.html": '<a data-testid="home-1">Archive</a>', "search.html": '<input placeholder="Search box">'}
    calls = [
        {"type": "tool_use", "id": name, "name": "Write", "input": {"file_path": f"/app/{name}", "content": content}}
        for name, content in files.items()
    ]
    events = [{"type": "system", "subtype": "init", "cwd": "/app", "model": "test", "claude_code_version": "1"}]
    for call in calls:
        done = {"type": "tool_result", "tool_use_id": call["id"], "content": "File created successfully"}
        events.append({"type": "assistant", "message": {"id": call["id"], "role": "assistant", "content": [call]}})
        events.append({"type": "user", "message": {"role": "user", "content": [done]}})
    log = io.BytesIO("".join(json.dumps(event) + "\n" for event in events).encode())
    submission = run.submission
    run.trajectory = store_trajectory(log, title="A log", owner=submission.owner, is_public=submission.is_public)
    for name, value in totals.items():
        setattr(run.trajectory, name, value)
    run.trajectory.save()
    run.save()
    announce(submission)
    return run.trajectory
