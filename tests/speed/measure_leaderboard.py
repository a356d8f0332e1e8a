"""Measures the result pages on a board of 500 entrants, 15,000 runs and 3 million anchor results, and a FronTalk one.

    python -m tests.speed.measure_leaderboard fill HOME
    python -m tests.speed.measure_leaderboard measure HOME [--reference FOLDER]

`fill` makes the site in the new folder HOME. `measure` starts `anchorboard serve` there and times it over loopback.
"""

import argparse
import http.client
import itertools
import os
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import django
from playwright.sync_api import sync_playwright

from benchmark.browser.chromium import find_chromium
from tests.support.servers import Site, accepts, eventually, free_ports, running

ROUNDS, TASKS, PAGES, ANCHORS = 3, 10, 10, 20
DIALOGUE_ENTRANTS, DIALOGUES = 30, 100
KINDS = ("navigate", "input", "toggle", "click")
CHARTS = ("cost", "tokens", "time", "strict", "tasks", "kinds", "versions", "token-mix", "work")
SORTS = ("-score", "-strict", "-localization", "cost", "tokens", "time", "name", "harness")
CLIENTS, LOAD_SECONDS = 8, 5
LINKS = {
    "loopback": {"latency": 0, "downloadThroughput": -1},
    "10 Mbit/s": {"latency": 40, "downloadThroughput": 1.25e6},
}


def fill(entrants):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import transaction

    from benchmark.ingest.figures import load_shipped_figures
    from benchmark.models import Entrant, Evaluation, Run, Submission
    from benchmark.vista.report import RULES_VERSION
    from replays.models import Trajectory
    from tests.leaderboard import cast

    call_command("migrate", verbosity=0)
    load_shipped_figures()
    chance = random.Random(0)
    pages = tuple(make_page(number) for number in range(PAGES))
    suite = cast.make_suite(names=[f"{number}_task" for number in range(TASKS)], pages=pages)
    # A page reads one report at most, so the runs of a task share theirs. Their scores are their own.
    reports = {}
    for task in suite.tasks.all():
        report = cast.make_report(task, 0.7, pages=pages).encode()
        reports[task] = cast.store_bytes(f"reports/{task.pk}", report)
    for page in pages:
        cast.store_bytes(f"reports/{page.name}.png", cast.picture(page.width, page.height))

    for number in range(entrants):
        with transaction.atomic():
            owner = User.objects.create(username=f"account{number}")
            names = {"harness": f"harness {number % 7}", "harness_version": f"1.{number % 5}", "effort": "High"}
            entrant = Entrant.objects.create(owner=owner, model=f"Model {chance.getrandbits(24):x}", **names)
            submission = Submission.objects.create(owner=owner, entrant=entrant, suite=suite, is_public=True)
            skill, appetite = chance.uniform(0.2, 0.8), chance.lognormvariate(0, 1)
            tokens = {f"{part}_tokens": round(2e5 * appetite) for part in ("input", "cache_read", "output")}
            usage = {"cost_usd": 2 * appetite, "wall_seconds": 900 * appetite, **tokens}
            work = {kind: chance.randrange(1, 50) for kind in ("inspect", "write", "run", "verify")}
            places = [{"task": task, "round": round_ + 1} for round_ in range(ROUNDS) for task in reports]
            logs = Trajectory.objects.bulk_create(Trajectory(is_public=True, work_counts=work, **usage) for _ in places)
            runs = Run.objects.bulk_create(
                Run(submission=submission, condition="c4", status="scored", trajectory=log, **place)
                for place, log in zip(places, logs, strict=True)
            )
            stored = {"rules_version": RULES_VERSION, "evidence": "reports"}
            Evaluation.objects.bulk_create(
                Evaluation(run=run, report=reports[run.task], **stored, **scores(chance, skill)) for run in runs
            )
            started = time.perf_counter()
            cast.announce(submission)
    print(f"Storing one entrant's totals: {(time.perf_counter() - started) * 1000:.0f} ms")


def fill_dialogues():
    from tests.leaderboard import cast, dialogue_cast

    chance = random.Random(0)
    suite = dialogue_cast.make_dialogues([4] * DIALOGUES, turn_count=10)
    for number in range(DIALOGUE_ENTRANTS):
        weights = (chance.uniform(2, 8), chance.uniform(0, 2), 0.5, 3)
        fates = [chance.choices("klgn", weights, k=10) for _ in range(DIALOGUES)]
        submission = dialogue_cast.enter_dialogues(suite, f"Talker {number}", fates, ux=(1, number % 3 / 2))
    started = time.perf_counter()
    cast.announce(submission)
    print(f"Storing one FronTalk entrant's totals: {(time.perf_counter() - started) * 1000:.0f} ms")


def make_page(number):
    from benchmark.vista.geometry import Box
    from benchmark.vista.task import Anchor, MockupPage

    anchors = (
        Anchor(n, KINDS[n % 4], "critical", Box(60 * n, 90 * n, 120, 40), reasoning=f"Control {n}")
        for n in range(ANCHORS)
    )
    return MockupPage(f"{number:02}_Page", 1440, 2000, 1, tuple(anchors))


def scores(chance, skill):
    luck = min(max(chance.gauss(skill, 0.1), 0), 1)
    metrics = ("score", "strict", "localization", "behavior")
    items = {key: chance.choices((1, 0.3, 0), (luck, 0.1, 1 - luck), k=PAGES * ANCHORS) for key in metrics}
    return {"item_scores": items, "metrics": {key: statistics.fmean(values) for key, values in items.items()}}


class Visitor:
    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def milliseconds(self, path):
        started = time.perf_counter()
        self.connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
        response = self.connection.getresponse()
        response.read()
        assert response.status == 200, (path, response.status)
        return (time.perf_counter() - started) * 1000


def p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def usual_views(seed):
    """About 200 combinations of sorting, filtering and searching. The site draws each once and keeps it."""
    chance = random.Random(seed)
    while True:
        harness, search = f"harness=harness+{chance.randrange(7)}", f"q={chance.getrandbits(4):x}"
        yield f"/boards/vista/?sort={chance.choice(SORTS)}&{chance.choice(['', '', 'latest=1', harness, search])}"


def unseen_views(seed):
    """The worst case: a search that matches every row, spelled a new way each time, so that nothing kept fits."""
    chance = random.Random(seed)
    while True:
        words = (
            "".join(chance.choice((letter, letter.upper())) for letter in word)
            for word in ("harness", "account", "model")
        )
        yield f"/boards/vista/?sort={chance.choice(SORTS)}&q={'+'.join(words)}"


def under_load(url, board_views):
    def browse(seed):
        visitor, views, times = Visitor(url), board_views(seed), []
        end = time.perf_counter() + LOAD_SECONDS
        while time.perf_counter() < end:
            times.append(visitor.milliseconds(next(views)))
        return times

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [each for own in pool.map(browse, range(CLIENTS)) for each in own]


def first_views(urls):
    """Each page in turn, in a browser that has never seen it and resolves no outside name."""
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=[offline])
        for (link, conditions), (name, url) in itertools.product(LINKS.items(), urls.items()):
            loads = []
            for _ in range(5):
                page = browser.new_page()
                network = page.context.new_cdp_session(page)
                network.send("Network.enable")
                network.send(
                    "Network.emulateNetworkConditions", {"offline": False, "uploadThroughput": -1, **conditions}
                )
                page.goto(url)
                loads.append(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))
                size = page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)")
                page.close()
            print(f"{name}, first view, {link}: {size / 1000:.0f} KB, loaded in {statistics.median(loads):.0f} ms")


@contextmanager
def served(folder):
    (port,) = free_ports(1)
    with running([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(port)], cwd=folder):
        eventually(lambda: accepts(port))
        yield f"http://127.0.0.1:{port}/"


def measure(home, reference):
    from django.db.models import F

    from benchmark.models import Run
    from leaderboard.models import Standing

    run, dialogue = (Run.objects.filter(task__suite__benchmark=key).last() for key in ("vista", "frontalk"))
    views = ("?page=7", "compare/", "tasks/", "export.csv", "export.json", "export.md", "export.tex")
    paths = ["/", *(f"/boards/vista/{view}" for view in views), *(f"/boards/vista/charts/?chart={c}" for c in CHARTS)]
    paths += [f"/entrants/{run.submission.entrant_id}/", f"/runs/{run.pk}/", f"/tasks/{run.task_id}/"]
    paths += ["/scoring/"]
    views = ("", "compare/", "tasks/", "judge/", "charts/?chart=groups", "charts/?chart=kinds", "charts/?chart=tasks")
    paths += [f"/boards/frontalk/{view}" for view in views]
    paths += [
        f"/entrants/{dialogue.submission.entrant_id}/",
        f"/runs/{dialogue.pk}/?turn=1",
        f"/tasks/{dialogue.task_id}/",
    ]

    with Site(home, ANCHORBOARD_DEMO="false").serving("--jobs=0") as site:
        print(f"First answer after a start: {Visitor(site.url).milliseconds('/scoring/'):.0f} ms")
        phases = [
            ("just started", usual_views),
            ("after 5 s", usual_views),
            ("usual", usual_views),
            ("unseen", unseen_views),
        ]
        for label, board_views in phases:
            times = under_load(site.url, board_views)
            rate = len(times) / LOAD_SECONDS
            print(f"Board, {label}, {CLIENTS} clients: {rate:.0f} requests/s, p95 {p95(times):.0f} ms")
        visitor = Visitor(site.url)
        for label, views in (("usual", usual_views(CLIENTS)), ("unseen", unseen_views(CLIENTS))):
            times = [visitor.milliseconds(next(views)) for _ in range(200)]
            print(f"Board, {label}, one client: median {statistics.median(times):.1f} ms, p95 {p95(times):.1f} ms")
        times = []
        for _ in range(20):
            Standing.objects.filter(entrant=run.submission.entrant_id).update(revision=F("revision") + 1)
            times.append(visitor.milliseconds("/boards/vista/"))
        print(f"Board, straight after a new score: median {statistics.median(times):.0f} ms, p95 {p95(times):.0f} ms")
        for path in paths:
            times = [visitor.milliseconds(path) for _ in range(20)]
            print(f"{path:42} median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms")
        with served(reference) if reference else nullcontext() as theirs:
            ours = {
                "Board": f"{site.url}/boards/vista/",
                "Published rows": f"{site.url}/boards/vista/?origin=published",
            }
            first_views(ours | ({"Reference": theirs} if theirs else {}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["fill", "measure"])
    parser.add_argument("home", type=Path)
    parser.add_argument("--entrants", type=int, default=500)
    parser.add_argument("--reference", type=Path, help="a folder with a copy of VISTA's leaderboard page")
    arguments = parser.parse_args()
    os.environ.update(ANCHORBOARD_HOME=str(arguments.home), DJANGO_SETTINGS_MODULE="anchorboard.settings")
    django.setup()
    if arguments.action == "fill":
        fill(arguments.entrants)
        fill_dialogues()
    else:
        measure(arguments.home, arguments.reference)
