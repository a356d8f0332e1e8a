from argparse import ArgumentParser
from typing import Any

from anchorboard import programs
from benchmark.management.base import SiteCommand, count


class Command(SiteCommand):
    help = "Scores runs from the site's queue, until Ctrl-C. Any number of machines can run one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--jobs", type=count, default=1, help="runs scored at a time (default 1)")

    def handle(self, *args: Any, jobs: int, **options: Any) -> None:
        runners = programs.job_runners(jobs)
        programs.wait_for_queue(10)
        with programs.supervising() as supervisor:
            for runner in runners:
                supervisor.start(runner)
            self.stdout.write(f"Worker {supervisor.name} is running. Ctrl-C stops it.")
            self.stdout.flush()
            programs.run_until_stopped(supervisor, jobs)
        self.stdout.write("Stopped.")
