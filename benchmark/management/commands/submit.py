import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import requests
from django.core.management import CommandError
from django.core.management.base import OutputWrapper
from requests_toolbelt import MultipartEncoder, MultipartEncoderMonitor
from tqdm import tqdm

from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand
from benchmark.models.entrants import IDENTITY
from benchmark.registry import BENCHMARKS

NOT_SCORED, TIMED_OUT = 3, 4
POLL_SECONDS = 1.5


class Unreachable(BadInput):
    """The site may well answer next time."""


class Site:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self._token = token

    def call(self, method: str, path: str, body: Any = None) -> Any:
        headers = {"Authorization": f"Bearer {self._token}"} | ({"Content-Type": body.content_type} if body else {})
        try:
            response = requests.request(
                method, f"{self.url}/api{path}", data=body, headers=headers, timeout=(30, 600), allow_redirects=False
            )
        except ValueError as error:
            raise BadInput(
                f"Check the token, and that --server ({self.url}) starts with http:// or https://."
            ) from error
        except requests.RequestException as error:
            raise Unreachable(
                f"{self.url} cannot be reached, or cut the request off ({type(error).__name__})."
            ) from error
        if response.is_redirect:
            raise BadInput(f"{self.url} has moved to {response.headers['Location']}. Give that site as --server.")
        if not response.headers.get("Content-Type", "").startswith("application/json"):
            fault = Unreachable if response.status_code >= 500 else BadInput
            raise fault(f"{self.url} answered {response.status_code} {response.reason}, and not as the API does.")
        if not response.ok:
            raise BadInput("\n".join(response.json().get("problems", [response.reason])))
        return response.json()


class Command(SiteCommand):
    help = (
        "Uploads a zip through a site's API, with the token in ANCHORBOARD_TOKEN. Exits with 1 if it is refused; "
        f"with --wait, {NOT_SCORED} if a run ends unscored and {TIMED_OUT} on --timeout."
    )
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("zip_file", type=Path, metavar="ZIP")
        parser.add_argument("--server", required=True, metavar="URL")
        parser.add_argument("--wait", action="store_true", help="follow the scoring, and print the scores")
        parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop waiting after this long")
        parser.add_argument("--publish", action="store_true", help="make it public at once")
        for detail in IDENTITY:
            parser.add_argument(f"--{detail.replace('_', '-')}", default="", help="default: what the zip says")
        add_judge_arguments(parser)

    def handle(
        self, *args: Any, zip_file: Path, server: str, wait: bool, timeout: float | None, **options: Any
    ) -> None:
        if not zip_file.is_file():
            raise BadInput(f"{zip_file} is not a file.")
        site = connect(server)
        submission = upload(site, zip_file, fields_of(options))
        self.stdout.write(site.url + submission["path"])
        self.stdout.flush()
        if wait:
            follow(site, submission, self.stdout, timeout)


def add_judge_arguments(parser: ArgumentParser) -> None:
    modes = {mode: None for b in BENCHMARKS.values() if b.judging for mode in b.judging.modes}
    parser.add_argument("--mode", choices=modes, help="how much a model judges, where one does (default: full)")
    parser.add_argument(
        "--judge-budget", type=float, metavar="USD", help="start the judge at once, under this cap; for staff"
    )


def fields_of(options: Mapping[str, Any]) -> dict[str, str]:
    names = [*IDENTITY, "publish", "mode", "judge_budget"]
    return {name: str(options[name]) for name in names if options.get(name) is not None}


def connect(server: str) -> Site:
    """Raises `BadInput` unless the site answers and knows the token."""
    if not (token := os.environ.get("ANCHORBOARD_TOKEN", "").strip()):
        raise BadInput(f"Set ANCHORBOARD_TOKEN to a token from {server.rstrip('/')}/accounts/tokens/.")
    site = Site(server, token)
    site.call("GET", "/me")
    return site


def follow(site: Site, submission: Any, stdout: OutputWrapper, timeout: float | None = None) -> None:
    """Waits, and prints the scores."""
    submission = _wait(site, submission, timeout)
    for run in submission["runs"]:
        reason = (run["failure"] or run["error"]).partition("\n")[0]
        parts = [f"round {run['round']}", run["task"], _figures(run["metrics"] or {}) or run["state"], reason]
        stdout.write("  ".join(filter(None, parts)))
    for total in submission["rounds"]:
        missing = f"  ({count} missing, counted as 0)" if (count := total["missing_tasks"]) else ""
        stdout.write(f"round {total['round']}  {total['condition']}, in all  {_figures(total['metrics'])}{missing}")
    if judging := submission["judging"]:
        stdout.write(f"Judged by {judging['judge']} for ${judging['spent_usd']:,.2f}.")
    if submission["state"] != "scored":
        raise CommandError("Not every run was scored.", returncode=NOT_SCORED)


def _figures(metrics: Mapping[str, float]) -> str:
    shown = (metric for benchmark in BENCHMARKS.values() for metric in benchmark.metrics if metric.key in metrics)
    return "  ".join(f"{metric.key} {metrics[metric.key]:{metric.format_spec}}" for metric in shown)


def upload(site: Site, zip_file: Path, fields: dict[str, str]) -> Any:
    # A server that refuses a large body unread hangs up, and its reason would be lost.
    account = site.call("GET", "/me")
    if (size := zip_file.stat().st_size) > account["max_zip_bytes"]:
        raise BadInput(f"{zip_file} has {size:,} bytes; the site takes at most {account['max_zip_bytes']:,}.")
    if account["upload_refusal"]:
        raise BadInput(account["upload_refusal"])
    with zip_file.open("rb") as file:
        form = MultipartEncoder({**fields, "archive": (zip_file.name, file, "application/zip")})
        with tqdm(desc="Uploading", total=form.len, unit="B", unit_scale=True, disable=None, leave=False) as bar:
            body = MultipartEncoderMonitor(form, lambda monitor: bar.update(monitor.bytes_read - bar.n))
            submission = site.call("POST", "/submissions", body)
    for warning in submission["warnings"]:
        print(f"Note: {warning}", file=sys.stderr)
    if judging := submission["judging"]:
        expected = judging["estimates"][judging["mode"]]
        cost = "" if expected["usd"] is None else f", about ${expected['usd']:,.2f}"
        print(f"Estimate: {expected['episodes']:,} episodes{cost}.", file=sys.stderr)
    return submission


def _wait(site: Site, submission: Any, timeout: float | None) -> Any:
    started, shown, trouble = time.monotonic(), "", ""
    while not submission["finished"]:
        if (line := trouble or _progress(submission)) != shown:
            print(shown := line, file=sys.stderr)
        if timeout is not None and time.monotonic() - started > timeout:
            raise CommandError(f"Not finished after {timeout:g} s. The site carries on.", returncode=TIMED_OUT)
        time.sleep(POLL_SECONDS)
        try:
            submission, trouble = site.call("GET", f"/submissions/{submission['id']}"), ""
        except Unreachable as error:
            trouble = f"{error} Still trying."
    return submission


def _progress(submission: dict[str, Any]) -> str:
    runs = submission["runs"]
    if submission["waiting_for"] and submission["state"] != "running":
        return str(submission["waiting_for"])
    doing = [f"{run['task']}: {run['stage'] or 'starting'}" for run in runs if run["state"] == "running"]
    position = min(filter(None, (run["queue_position"] for run in runs)), default=1)
    scored = sum(run["state"] == "scored" for run in runs)
    spent = f" for ${judging['spent_usd']:,.2f}" if (judging := submission["judging"]) else ""
    return f"{scored} of {len(runs)} scored{spent}. {'; '.join(doing) or f'Number {position} in the queue'}"
