"""A run's own files, out of its submission's zip: for its job, and for the pages that show them."""

import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from benchmark.faults import PlatformFault
from benchmark.filetree import FileTree
from benchmark.intake.archive import Archive, open_archive
from benchmark.models import Queue, Run, Submission
from benchmark.plugin import RunLayout
from benchmark.registry import BENCHMARKS
from benchmark.storage import open_in_place


def layout_of(run: Run) -> RunLayout:
    if not (layout := BENCHMARKS[run.submission.suite.benchmark].layout):
        raise PlatformFault("That benchmark's runs cannot be read here.")
    return layout


@contextmanager
def open_submission(submission: Submission) -> Iterator[Archive]:
    with (
        open_in_place(str(submission.archive)) as file,
        open_archive(file, submission.name, settings.LIMITS) as archive,
    ):
        yield archive


def unpack(run: Run, destination: Path) -> None:
    layout = layout_of(run)
    with open_submission(run.submission) as archive:
        archive.extract(layout.own_files(archive.tree, run.workspace, run.task.name), destination)
        for name, content in layout.excerpts(archive.tree, run.workspace, run.task.name).items():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            (destination / name).write_bytes(content)
        if run.queue == Queue.DOCKER:
            archive.make_folders(run.workspace, destination)


@contextmanager
def open_run_files(run: Run) -> Iterator[FileTree]:
    """What its job sees in the workspace. Empty for a run that came without a zip."""
    if not run.submission.archive:
        yield FileTree(run.task.name, [], lambda name: open_in_place(name))
        return
    with open_in_place(run.files or _cut_out(run)) as file, zipfile.ZipFile(file) as own:
        yield FileTree(run.task.name, own.namelist(), own.open)


def _cut_out(run: Run) -> str:
    """Done once, because listing a large zip takes seconds."""
    layout = layout_of(run)
    with tempfile.TemporaryFile(dir=settings.SCRATCH_DIR) as draft:
        with (
            open_submission(run.submission) as archive,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, True, 1) as own,
        ):
            excerpts = layout.excerpts(archive.tree, run.workspace, run.task.name)
            for name, path in layout.own_files(archive.tree, run.workspace, run.task.name).items():
                with archive.tree.open(path) as source, own.open(name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(source, copy)
            for name, content in excerpts.items():
                own.writestr(name, content)
        stored = default_storage.save(f"{run.storage_folder}/files-{uuid.uuid4().hex[:8]}.zip", File(draft))
    # Another request may have been quicker.
    if not Run.objects.filter(pk=run.pk, files="").update(files=stored):
        default_storage.delete(stored)
    run.refresh_from_db(fields=["files"])
    return run.files
