from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from anchorboard.backups import restore
from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand


class Command(SiteCommand):
    help = "Loads a backup into a new site, on any database and storage. Run it before the first `serve`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="ZIP")

    def handle(self, *args: Any, source: Path, **options: Any) -> None:
        try:
            copied = restore(source)
        except OSError as error:
            raise BadInput(f"{source} could not be restored: {error.strerror}.") from error
        self.stdout.write(f"Restored the database and {copied.files:,} files.")
