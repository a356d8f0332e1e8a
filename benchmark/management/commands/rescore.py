from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from benchmark.faults import BadInput
from benchmark.jobs.rescoring import outdated_runs, rescore
from benchmark.management.base import SiteCommand
from benchmark.models import Suite


class Command(SiteCommand):
    help = "Applies today's scoring rules to stored evidence, with no browser. Older scores stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--suite", metavar="SLUG", help="only this suite's runs")

    def handle(self, *args: Any, suite: str | None, **options: Any) -> None:
        slugs = list(Suite.objects.values_list("slug", flat=True))
        if suite and suite not in slugs:
            raise BadInput(f"There is no suite “{suite}”. This site has: {', '.join(slugs) or 'none'}.")
        if not (runs := outdated_runs(suite)):
            self.stdout.write("Every scored run has a score by today's rules.")
            return
        outcomes = rescore(tqdm(runs, unit="run", disable=None, leave=False))
        self.stdout.write(f"{outcomes['rescored']} rescored; {outcomes['queued']} queued to be observed again.")
        if outcomes["held"]:
            self.stdout.write(f"{outcomes['held']} wait for staff to give their judge a new budget.")
