import json
from argparse import ArgumentParser
from dataclasses import astuple
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from benchmark.faults import BadInput
from benchmark.intake.checks import Findings, check_zip
from benchmark.management.base import SiteCommand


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
        runs, rounds = len(findings.runs), findings.rounds
        self.stdout.write(f"{runs} run{pluralize(runs)} in {rounds} round{pluralize(rounds)} of suite {findings.suite}")
        self.stdout.write(f"Entrant: {', '.join(filter(None, astuple(findings.entrant))) or 'not named'}")
        for run in findings.runs:
            app = "no app" if not run.has_app else "front end only" if run.front_end_only else "app"
            log = f"{run.log_format} log" if run.log_file else "no log"
            self.stdout.write(f"  round {run.round}  {run.condition}  {run.task}  ({app}, {log})")
        for warning in findings.warnings:
            self.stdout.write(f"Note: {warning}")
