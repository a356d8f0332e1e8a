import json
from argparse import ArgumentParser
from dataclasses import astuple
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from benchmark.budgets import estimates
from benchmark.faults import BadInput
from benchmark.intake.checks import Findings, check_zip
from benchmark.management.base import SiteCommand
from benchmark.registry import BENCHMARKS

MOST_LISTED = 30


class Command(SiteCommand):
    help = "Runs the upload's checks on a zip, against the ingested suites."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("zip_file", type=Path, metavar="ZIP")
        parser.add_argument("--json", action="store_true", dest="as_json", help="print the findings as JSON")

    def handle(self, *args: Any, zip_file: Path, as_json: bool, **options: Any) -> None:
        try:
            with zip_file.open("rb") as file:
                findings = check_zip(file, zip_file.name)
        except OSError as error:
            findings = Findings(problems=[f"{zip_file} cannot be read: {error.strerror}."])
        if as_json:
            self.stdout.write(json.dumps(findings.encode(), indent=2, ensure_ascii=False))
        if findings.problems:
            raise BadInput("\n".join(findings.problems))
        if not as_json:
            self._describe(findings)

    def _describe(self, findings: Findings) -> None:
        benchmark = BENCHMARKS[findings.benchmark]
        expects_logs = benchmark.layout and benchmark.layout.expects_logs
        runs, rounds = len(findings.runs), findings.rounds
        self.stdout.write(f"{runs} run{pluralize(runs)} in {rounds} round{pluralize(rounds)} of suite {findings.suite}")
        self.stdout.write(f"Entrant: {', '.join(filter(None, astuple(findings.entrant))) or 'not named'}")
        for run in findings.runs[:MOST_LISTED]:
            app = "no app" if not run.has_app else "front end only" if run.front_end_only else "app"
            log = f"{run.log_format} log" if run.log_file else "no log" if expects_logs else ""
            details = ", ".join(filter(None, ["Compose project" if run.needs_engine else app, log, *run.labels]))
            self.stdout.write(f"  round {run.round}  {run.condition}  {run.task}  ({details})")
        if runs > MOST_LISTED:
            self.stdout.write(f"  and {runs - MOST_LISTED} more")
        for report in findings.self_reported:
            known = (metric for metric in benchmark.metrics if metric.key in report.metrics)
            figures = ", ".join(f"{metric.label} {report.metrics[metric.key]:{metric.format_spec}}" for metric in known)
            self.stdout.write(f"Self-reported, {report.condition}, judged by {report.judge}: {figures}")
        for estimate in estimates(benchmark, findings.workloads):
            cost = "" if estimate.usd is None else f", about ${estimate.usd:,.2f}"
            self.stdout.write(f"Judging, {estimate.label}: {estimate.workload.episodes:,} episodes{cost}")
        for warning in findings.warnings:
            self.stdout.write(f"Note: {warning}")
