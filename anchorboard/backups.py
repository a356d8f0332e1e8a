"""A whole site in one zip, which restores onto any database and any storage."""

import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from tqdm import tqdm

from benchmark.faults import BadInput
from benchmark.models import Entrant, Suite
from benchmark.storage import open_in_place, walk
from replays.models import Trajectory

FORMAT_VERSION = 1
MANIFEST, DATABASE, FILES = "anchorboard-backup.json", "database.jsonl", "storage/"
# Made anew by every site, or true only of a running one.
LEFT_OUT = ["contenttypes", "auth.permission", "sessions", "django_rq", "benchmark.worker"]


class Copied(NamedTuple):
    files: int
    # Deleted between the reading of the database and their turn to be copied.
    vanished: int = 0


def back_up(destination: Path) -> Copied:
    """Safe beside a running site. The zip appears whole or not at all, readable by its owner alone."""
    with tempfile.NamedTemporaryFile(dir=destination.parent, prefix=".backup-") as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as backup:
            backup.writestr(MANIFEST, json.dumps({"format_version": FORMAT_VERSION}))
            with io.TextIOWrapper(backup.open(DATABASE, "w", force_zip64=True), "utf-8") as rows, _snapshot():
                call_command("dumpdata", format="jsonl", exclude=LEFT_OUT, natural_foreign=True, all=True, stdout=rows)
            # Files are written before their rows, so every file that the dump names is there by now.
            names = list(walk(""))
            copied = sum(_copy_out(name, backup) for name in tqdm(names, unit="file", disable=None, leave=False))
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(destination)
        Path(draft.name).touch()
    return Copied(copied, len(names) - copied)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees one moment, and no writer waits."""
    if connection.vendor == "sqlite":
        # `atomic` would take the write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield


def _copy_out(name: str, backup: zipfile.ZipFile) -> bool:
    try:
        source = open_in_place(name)
    except FileNotFoundError:
        return False
    # Stored as it is: what the site keeps is compressed already.
    with source, backup.open(zipfile.ZipInfo(FILES + name), "w", force_zip64=True) as copy:
        shutil.copyfileobj(source, copy, 1 << 20)
    return True


def restore(source: Path) -> Copied:
    """The rows go in last and all at once, so a restore that fails can simply be run again."""
    if any(model.objects.exists() for model in (User, Entrant, Suite, Trajectory)):
        raise BadInput("This site already has content. Restore into a new ANCHORBOARD_HOME or an empty database.")
    try:
        with zipfile.ZipFile(source) as backup, tempfile.TemporaryDirectory() as folder:
            if not {MANIFEST, DATABASE} <= set(backup.namelist()):
                raise BadInput(f"{source} is cut short, or is not an Anchorboard backup.")
            if json.loads(backup.read(MANIFEST))["format_version"] > FORMAT_VERSION:
                raise BadInput(f"{source} was made by a newer Anchorboard. Upgrade, then restore it.")
            members = [member for member in backup.namelist() if member.startswith(FILES) and member[-1] != "/"]
            for member in tqdm(members, unit="file", disable=None, leave=False):
                default_storage.delete(name := member.removeprefix(FILES))
                with backup.open(member) as file:
                    default_storage.save(name, File(file))
            call_command("loaddata", backup.extract(DATABASE, folder), verbosity=0)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise BadInput(f"{source} is cut short, damaged or not a backup: {error}.") from error
    return Copied(len(members))
