"""Our own static files, given hashed names and compressed once for each change."""

from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.management import call_command

from benchmark.management.base import alone


def collect_assets() -> None:
    sources = sorted(storage.path(name) for finder in get_finders() for name, storage in finder.list(None))
    state = sha256(repr([(path, Path(path).stat().st_mtime_ns) for path in sources]).encode()).hexdigest()
    stamp = settings.HOME / "static.stamp"
    with alone("static"):
        if not (stamp.exists() and stamp.read_text() == state and Path(settings.STATIC_ROOT).exists()):
            stamp.unlink(missing_ok=True)
            call_command("collectstatic", interactive=False, clear=True, verbosity=0)
            stamp.write_text(state)
