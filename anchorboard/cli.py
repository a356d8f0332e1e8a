"""The `anchorboard` command."""

import gc
import os
import signal
import sys
from importlib.metadata import version

OUR_APPS = ("anchorboard", "benchmark", "leaderboard", "replays")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "anchorboard.settings")
    match sys.argv[1:]:
        case ["--version" | "version"]:
            print(f"anchorboard {version('anchorboard')}")
        case [] | ["help" | "--help" | "-h"]:
            print(overview())
        case arguments:
            from django.core.management import execute_from_command_line

            try:
                load_django()
                execute_from_command_line(["anchorboard", *arguments])
            except KeyboardInterrupt:
                print("\nStopped.", file=sys.stderr)
                sys.exit(128 + signal.SIGINT)


def load_django() -> None:
    """Little of what importing makes is garbage, and searching it again and again slows the start."""
    import django

    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def overview() -> str:
    """Django's own list would bury our commands among fifty of its own."""
    from django.core.management import get_commands, load_command_class

    load_django()
    ours = {name: app for name, app in sorted(get_commands().items()) if app in OUR_APPS}
    lines = [
        f"  {name:<12}{load_command_class(app, name).help.split('. ')[0].rstrip('.')}" for name, app in ours.items()
    ]
    more = "`anchorboard COMMAND --help` explains one. Django's own work too: `anchorboard help --commands`."
    return "\n".join(["Usage: anchorboard COMMAND [options]", "", *lines, "", more])
