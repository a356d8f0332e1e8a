"""Times every page that links lead to, every API route that reads, and the quick commands, on an existing site.

python -m tests.speed.measure_site HOME

It browses as a staff account of its own, which it adds to the site. Each address is timed on its first request.
"""

import html
import os
import random
import re
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import parse_qsl, urldefrag, urljoin, urlsplit

import django
import requests

from tests.support.servers import Site

SAMPLES = 8
LINK = re.compile(r'<[^<>]* (?:href|src|hx-get)="([^"]+)"')
# These choose another view of a page, and so count as a page of their own.
VIEWS = {"chart", "turn", "test", "anchor", "q", "view", "file"}
COMMANDS = (["--version"], ["--help"], ["signin", "timer"], ["rescore"], ["doctor"])


def kind_of(address):
    from django.urls import is_valid_path

    parts = urlsplit(address)
    if not (match := is_valid_path(parts.path)):
        return "no such route"
    route = "admin/…" if match.app_name == "admin" else re.sub(r"\(\?P(<\w+>)[^/]*|\w+:|[\^$]", r"\1", match.route)
    views = sorted(VIEWS & dict(parse_qsl(parts.query)).keys())
    return " ".join([f"/{route}", *views])


def unlinked_addresses():
    from benchmark.models import Run, Submission
    from replays.models import Trajectory

    def some(rows):
        return rows.order_by("?").values_list("pk", flat=True)[:SAMPLES]

    yield from ("/health/", "/api/me", "/api/submissions", "/api/boards", "/api/boards/vista", "/api/openapi.json")
    yield from ("/replays/?q=chat", "/boards/vista/?q=grok")
    yield from (
        f"{prefix}/submissions/{pk}{end}"
        for pk in some(Submission.objects)
        for prefix, end in (("/api", ""), ("", "/"))
    )
    yield from (f"/api/runs/{pk}{end}" for pk in some(Run.objects.exclude(trajectory=None)) for end in ("", "/steps"))
    yield from (f"/replays/{pk}/?q=docker" for pk in some(Trajectory.objects))


def crawl(url, session):
    chance, times, failures = random.Random(0), defaultdict(dict), []
    waiting = ["/", *unlinked_addresses()]
    seen = set(waiting)
    while waiting:
        address = waiting.pop(chance.randrange(len(waiting)))
        kind = kind_of(address)
        if len(times[kind]) >= SAMPLES * (8 if kind.startswith(("/admin", "/boards")) else 1):
            continue
        started = time.perf_counter()
        response = session.get(url + address, allow_redirects=False)
        times[kind][address] = (time.perf_counter() - started) * 1000
        if response.status_code >= 400:
            failures.append(f"{response.status_code} {address}")
        if "text/html" in response.headers.get("Content-Type", ""):
            for link in LINK.findall(response.text):
                target = urldefrag(urljoin(url + address, html.unescape(link))).url.removeprefix(url)
                if target.startswith("/") and not target.startswith("/static/") and target not in seen:
                    seen.add(target)
                    waiting.append(target)
    return times, failures


def main(home):
    os.environ |= {"ANCHORBOARD_HOME": str(home), "DJANGO_SETTINGS_MODULE": "anchorboard.settings"}
    django.setup()
    from django.contrib.auth.models import User

    from benchmark.models import ApiToken

    user, _ = User.objects.get_or_create(username="timer", is_staff=True, is_superuser=True)
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {ApiToken.issue(user, 'timing')}"
    with Site(home, ANCHORBOARD_DEMO="false").serving("--jobs=0") as site:
        link = re.search(r"/accounts/link/\S+", site.command("signin", "timer").stdout)[0]
        session.get(site.url + link).raise_for_status()
        times, failures = crawl(site.url, session)
        for command in COMMANDS:
            started = time.perf_counter()
            site.command(*command)
            print(f"anchorboard {' '.join(command)}: {time.perf_counter() - started:.2f} s")

    print("| Page | Addresses | Median | Slowest | Which |\n|---|--:|--:|--:|---|")
    for kind, taken in sorted(times.items(), key=lambda item: -max(item[1].values())):
        slowest = max(taken, key=taken.get)
        print(f"| {kind} | {len(taken)} | {statistics.median(taken.values()):.0f} | {taken[slowest]:.0f} | {slowest} |")
    everything = [milliseconds for taken in times.values() for milliseconds in taken.values()]
    median, p95 = (statistics.quantiles(everything, n=20)[index] for index in (9, 18))
    print(f"{len(everything)} requests: median {median:.0f} ms, p95 {p95:.0f} ms. Failed: {failures or 'none'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
