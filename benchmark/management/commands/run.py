import signal
import sys
import tempfile
from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from benchmark.agents import options as vista_options
from benchmark.agents import packing
from benchmark.agents.batch import RESUME, Batch
from benchmark.faults import BadInput, PlatformFault
from benchmark.frontalk.generating import command as frontalk
from benchmark.management.base import SiteCommand
from benchmark.management.commands import submit
from benchmark.management.watching import LiveWatcher
from benchmark.models import Suite, Task

# After those of `submit`.
UNFINISHED = 5
INGEST_VISTA = "`anchorboard ingest https://github.com/kaboider/VISTA_Bench` loads VISTA's."
INGEST_FRONTALK = "`anchorboard ingest https://github.com/shirley-wu/frontalk` loads FronTalk's."
# A folder, and its files in the parts that can be submitted alone.
Made = tuple[Path, list[list[Path]]]


class Command(SiteCommand):
    help = (
        "Has an agent or a model do a benchmark's tasks, and can submit the result. "
        f"Exits with {UNFINISHED} if work is left, which the same command resumes."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        benchmarks = parser.add_subparsers(dest="benchmark", required=True)
        vista = benchmarks.add_parser("vista", help="a coding agent builds apps from their designs")
        tasks = vista.add_mutually_exclusive_group(required=True)
        tasks.add_argument("--task", "--tasks", action="extend", nargs="+", metavar="NAME", help="such as 4_forum")
        tasks.add_argument("--all", action="store_true", help="every task of the suite")
        vista.add_argument("--suite", metavar="SLUG", help="default: the newest that has the tasks")
        vista_options.add_arguments(vista)
        dialogues = benchmarks.add_parser("frontalk", help="a model builds sites in dialogue with a simulated user")
        frontalk.add_arguments(dialogues)
        submit.add_judge_arguments(dialogues)
        for subcommand in (vista, dialogues):
            add = subcommand.add_argument_group("when done").add_argument
            add("--submit", metavar="URL", help="upload to this site with ANCHORBOARD_TOKEN, and print the scores")
            add("--publish", action="store_true", help="make the submission public at once")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["publish"] and not options["submit"]:
            raise BadInput("--publish goes with --submit.")
        # A wrong token or address should not come to light after hours of work.
        site = submit.connect(options["submit"]) if options["submit"] else None
        if site and (refusal := site.call("GET", "/me")["upload_refusal"]):
            raise BadInput(refusal)
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            folder, parts = _vista(options) if options["benchmark"] == "vista" else _frontalk(options)
        except PlatformFault as fault:
            raise CommandError(fault, returncode=UNFINISHED) from fault
        except KeyboardInterrupt as stop:
            raise _stopped(options) from stop
        finally:
            signal.signal(signal.SIGTERM, before)
        self.stdout.write(str(folder))
        try:
            if site:
                self._submit(site, folder, parts, submit.fields_of(options))
        except KeyboardInterrupt as stop:
            raise _stopped(options) from stop

    def _submit(self, site: submit.Site, folder: Path, parts: list[list[Path]], details: dict[str, str]) -> None:
        sent = packing.Sent(folder, site.url)
        ids = [sent.submission_of(part) for part in parts]
        if new := [part for part, known in zip(parts, ids, strict=True) if known is None]:
            with tempfile.TemporaryDirectory(prefix="anchorboard-") as scratch:
                zip_file = Path(scratch, f"{folder.resolve().name}.zip")
                packing.write_zip(folder, [file for part in new for file in part], zip_file)
                submission = submit.upload(site, zip_file, details)
            sent.add(new, submission["id"])
        else:
            print(f"This was submitted before. To send it again, delete {sent.file}.", file=sys.stderr)
            submission = site.call("GET", f"/submissions/{ids[-1]}")
        self.stdout.write(site.url + submission["path"])
        self.stdout.flush()
        submit.follow(site, submission, self.stdout)


def _stopped(options: dict[str, Any]) -> CommandError:
    resume = RESUME if options["benchmark"] == "vista" else "Run the same command to go on."
    return CommandError(f"Stopped. {resume}", returncode=UNFINISHED)


def _vista(given: dict[str, Any]) -> Made:
    options = vista_options.Options(**{field.name: given[field.name] for field in fields(vista_options.Options)})
    tasks = _vista_tasks(given["task"] or [], given["suite"])
    batch = Batch(options, tasks[0].suite.checksum[:16], {task.name: task.read_materials() for task in tasks})
    batch.run(LiveWatcher())
    print(batch.summary(), file=sys.stderr)
    return batch.out, [[file for run in runs for file in packing.run_files(run)] for runs in batch.rounds]


def _vista_tasks(names: list[str], slug: str | None) -> list[Task]:
    everything = Suite.objects.filter(benchmark="vista").order_by("-pk").prefetch_related("tasks")
    suites = [suite for suite in everything if slug in (None, suite.slug)]
    if not suites:
        others = f"There is no suite “{slug}”; there are {', '.join(suite.slug for suite in everything)}."
        raise BadInput(others if everything else f"No tasks have been ingested. {INGEST_VISTA}")
    for suite in suites:
        tasks = [task for task in suite.tasks.all() if not names or task.name in names]
        if len(tasks) >= len(set(names)) and (names or slug or not suite.is_demo):
            return tasks
    if not names:
        raise BadInput(f"Only the demo's tasks are here, which --suite demo runs. {INGEST_VISTA}")
    known = dict.fromkeys(task.name for suite in suites for task in suite.tasks.all())
    if unknown := [name for name in names if name not in known]:
        more = f" {INGEST_VISTA}" if all(suite.is_demo for suite in everything) else ""
        raise BadInput(f"There is no task “{unknown[0]}”. Choose from {', '.join(known)}.{more}")
    raise BadInput("These tasks are of different suites. Run each suite's on their own.")


def _frontalk(options: dict[str, Any]) -> Made:
    suite = Suite.objects.filter(benchmark="frontalk").order_by("is_demo", "-pk").first()
    ingested = [task.read_definition() for task in suite.tasks.all()] if suite else []
    if suite and suite.is_demo and not options["data"]:
        print(f"Note: only the demo's dialogue is here. {INGEST_FRONTALK}", file=sys.stderr)
    folder = frontalk.run(options, ingested, settings.BROWSER)
    files = (file for file in packing.files_under(folder) if file != folder / packing.SENT_FILE)
    return folder, [[file for file in files if frontalk.is_submitted(file.relative_to(folder))]]
