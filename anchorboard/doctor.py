"""Whether this machine has what the site needs, and how to get what it lacks."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from anchorboard import programs
from benchmark.browser.chromium import guarded_chromium
from benchmark.budgets import judge_price
from benchmark.faults import BadInput
from benchmark.jobs.scratch import disk_is_full
from benchmark.management.base import prepare_database
from benchmark.sandbox.engine import engine_problem

FONTS = ("Liberation Sans", "DejaVu Sans", "Noto Color Emoji")


class Check(NamedTuple):
    name: str
    # Says what it found, or raises with the remedy.
    run: Callable[[], str]
    is_required: bool = True


def _browser() -> str:
    async def launch() -> str:
        async with guarded_chromium(settings.BROWSER, ()) as browser:
            return f"Chromium {browser.version}"

    return asyncio.run(launch())


def _fonts() -> str:
    """Text decides where controls land, so scores depend on the usual fonts."""
    families = subprocess.getoutput("fc-list : family")
    if missing := [font for font in FONTS if font not in families]:
        raise BadInput(
            f"Without {', '.join(missing)}, pages are laid out and scored differently. On Debian: "
            "sudo apt-get install fontconfig fonts-liberation fonts-dejavu-core fonts-noto-color-emoji"
        )
    return ", ".join(FONTS)


def _queue() -> str:
    if not settings.REDIS_URL:
        return f"`serve` starts {programs.queue_server().command[0]}"
    programs.wait_for_queue(0)
    return "REDIS_URL answers"


def _database() -> str:
    prepare_database()
    return f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"


def _storage() -> str:
    default_storage.delete(default_storage.save("doctor", ContentFile(b"")))
    if disk_is_full():
        raise BadInput(f"The disk of {settings.HOME} is full.")
    return f"writable; {shutil.disk_usage(settings.HOME).free / 1e9:.0f} GB free in {settings.HOME}"


def _engine() -> str:
    if problem := engine_problem(settings.DOCKER):
        raise BadInput(problem)
    return f"{settings.DOCKER.host} answers, and Compose is there"


def _judge() -> str:
    price = judge_price()
    return f"{settings.JUDGE.model}, at ${price.input:g} and ${price.output:g} a million tokens in and out"


CHECKS = (
    Check("Browser", _browser),
    Check("Fonts", _fonts, is_required=False),
    Check("Queue", _queue),
    Check("Database", _database),
    Check("Storage", _storage),
    Check("Docker", _engine, is_required=bool(settings.DOCKER.host)),
    Check("Judge", _judge, is_required=bool(settings.JUDGE.model)),
)
