"""What every command that uses the site's database shares."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from benchmark.faults import BadInput


@contextmanager
def alone(job: str) -> Iterator[None]:
    """One process of this home at a time."""
    with (settings.HOME / f"{job}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare_database() -> None:
    with alone("migrate"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise BadInput(f"The database cannot be opened: {str(error).splitlines()[0]}") from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


class SiteCommand(BaseCommand):
    """Works on a home that is new or out of date, and turns bad input into one line and a non-zero exit."""

    requires_system_checks = []
    uses_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.uses_database:
                prepare_database()
            return super().execute(*args, **options)
        except BadInput as error:
            raise CommandError(error) from error


def count(text: str) -> int:
    """An argument that cannot be negative."""
    if (number := int(text)) < 0:
        raise ValueError(text)
    return number
