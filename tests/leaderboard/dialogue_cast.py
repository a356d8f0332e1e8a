"""A small FronTalk suite, and verdicts on it made to order."""

import hashlib
import io
import json
import zipfile

from benchmark.frontalk.conversation import CONVERSATION_FILE, Conversation
from benchmark.frontalk.report import RULES_VERSION, Comparison, Report, Result, Usability, Verdict
from benchmark.frontalk.task import Dialogue, Summary, Turn, TurnTest
from benchmark.jobs.scoring import build_evaluation
from benchmark.models import Budget, Entrant, Episode, Submission, Suite, Task
from benchmark.storage import store_bytes
from tests.leaderboard.cast import announce, picture

MARKUP = "<script>alert(1)</script>"


def make_dialogues(sizes=(1, 1, 1, 1, 3), turn_count=4, **fields):
    """`sizes` gives each dialogue's number of tests a turn."""
    suite = Suite.objects.create(benchmark="frontalk", slug="frontalk", name="FronTalk", checksum="talk", **fields)
    for position, size in enumerate(sizes):
        turns = [
            Turn(
                f"Intent {turn} {MARKUP}",
                ("function", "design")[turn % 2],
                [TurnTest(f"Condition {turn}.{number}", "It is there.", "It is not.") for number in range(size)],
            )
            for turn in range(turn_count)
        ]
        dialogue = Dialogue(
            f"{position}.html", Summary(f"Purpose {position} of a site, in words too many for a phone"), turns
        )
        Task.objects.create(
            suite=suite,
            name=dialogue.id,
            title=dialogue.purpose,
            position=position,
            definition=store_bytes(f"suites/talk/{position}", dialogue.encode()),
            items=[[str(turn), number, turns[turn].kind] for turn, number in dialogue.places()],
        )
    return suite


def zipped(name, files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return store_bytes(name, data.getvalue())


def episode_files():
    """One click, on the button at (100, 50) of a 1000 × 500 screenshot."""

    def seen(number):
        source = {"media_type": "image/png", "path": f"screenshot_{number}.png"}
        return [{"type": "text", "text": "[0] Buy"}, {"type": "image", "source": source}]

    click = {
        "step_id": 2,
        "source": "agent",
        "message": "I will try the button.",
        "tool_calls": [{"tool_call_id": "a", "function_name": "click", "arguments": {"element": 0}}],
        "observation": {"results": [{"source_call_id": "a", "content": seen(2)}]},
        "extra": {"anchorboard": {"mark": {"image": "screenshot_1.png", "box": [100, 50, 200, 25], "label": "Buy"}}},
    }
    steps = [{"step_id": 1, "source": "user", "message": seen(1)}, click]
    log = {"schema_version": "ATIF-v1.8", "agent": {"name": "judge", "version": "1"}, "steps": steps}
    return {"episode.json": json.dumps(log), **{f"screenshot_{n}.png": picture(1000, 500) for n in (1, 2)}}


def site_files(count):
    """Turn 2 changes nothing."""
    pages = [f"<h1>Shop</h1>\n{MARKUP}\n<p>Version {turn}</p>\n" for turn in (0, 1, 1, *range(3, count))]
    sent = Conversation([f"Sent {turn} {MARKUP}" for turn in range(count)], list(range(count)))
    files = {f"t.{turn}/index.html": page for turn, page in enumerate(pages)}
    return files | {"t.3/logo.png": picture(8, 8), "draw/1.png": picture(600, 400), CONVERSATION_FILE: sent.encode()}


def judge_run(run, fates, judge, mode, ux):
    """`fates` has a letter for each turn's tests: kept, lost, gained or never passed."""
    is_ours, last, keys = run.submission.origin == "scored", len(fates) - 1, []
    episodes = zipped(f"episodes/{run.pk}.zip", episode_files())

    def verdict(passed, *place):
        if not is_ours:
            return Verdict(passed, "reported")
        keys.append(key := hashlib.sha256(repr((run.pk, *place)).encode()).hexdigest())
        return Verdict(passed, "answered", f"Because {MARKUP}", key, steps=2)

    results = []
    for group, number, kind in run.task.items:
        turn = int(group)
        final = verdict(fates[turn] in "kg", turn, number, last)
        own = final if turn == last else verdict(fates[turn] in "kl", turn, number, turn)
        results.append(Result(turn, number, kind, own if mode == "full" else None, final))
    usability = ux and Usability(
        tuple(Comparison(score, "Smoother.") for score in ux), Verdict(True, "answered", "Easy to use.")
    )
    shots = {turn: f"turn-{turn}.png" for turn in range(len(fates)) if is_ours}
    report = Report(run.task.name, last, results, mode, usability, shots)
    folder = f"{run.storage_folder}/{mode}"
    evaluation = build_evaluation(run, RULES_VERSION if is_ours else "self-reported", report.scored(), folder)
    evaluation.judge, evaluation.evidence = judge, folder
    for name in shots.values():
        store_bytes(f"{folder}/{name}", picture(1024, 696))
    evaluation.save()
    Episode.objects.bulk_create((Episode(run=run, key=key, files=episodes) for key in keys), ignore_conflicts=True)


def enter_dialogues(suite, model, fates, *, judge="a judge", mode="full", ux=None, owner=None, origin="scored"):
    """`fates` lists each dialogue's, or None for one that is left out."""
    entrant, _ = Entrant.objects.get_or_create(owner=owner, model=model)
    about = {"origin": origin, "is_public": True, "name": "out.zip", "archive": "out.zip"}
    judging = {"judge": judge, "mode": mode} if origin == "scored" else {}
    submission = Submission.objects.create(owner=owner, entrant=entrant, suite=suite, **about, **judging)
    if judging:
        Budget.objects.create(submission=submission, model=judge, input_price=1, output_price=1, cap_usd=1)
    count = len(fates[0])
    files = zipped(f"{submission.storage_folder}/files.zip", site_files(count))
    sites = {str(turn): f"t.{turn}" for turn in range(count)}
    for task, own in zip(suite.tasks.all(), fates, strict=False):
        if own:
            run = submission.runs.create(task=task, condition="textual", status="scored", files=files, sites=sites)
            judge_run(run, own, judge, mode, ux)
    announce(submission)
    return submission
