from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from anchorboard.backups import back_up
from benchmark.faults import BadInput
from benchmark.management.base import SiteCommand


class Command(SiteCommand):
    help = "Writes the database and every stored file into one zip. The site can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("destination", type=Path, metavar="ZIP")

    def handle(self, *args: Any, destination: Path, **options: Any) -> None:
        if destination.exists():
            raise BadInput(f"{destination} exists, and a backup never overwrites. Give a new file's name.")
        try:
            files, vanished = back_up(destination)
        except OSError as error:
            raise BadInput(f"{destination} cannot be written: {error.strerror}.") from error
        self.stdout.write(f"{destination} holds the database and {files:,} files.")
        if vanished:
            self.stderr.write(f"{vanished:,} files were deleted meanwhile. A submission deleted then is incomplete.")
