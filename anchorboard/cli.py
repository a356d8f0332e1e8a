"""The `anchorboard` command."""

import os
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

            execute_from_command_line(["anchorboard", *arguments])


def overview() -> str:
    """Django's own list would bury our commands among fifty of its own."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    ours = {name: app for name, app in sorted(get_commands().items()) if app in OUR_APPS}
    lines = [
        f"  {name:<12}{load_command_class(app, name).help.split('. ')[0].rstrip('.')}" for name, app in ours.items()
    ]
    more = "`anchorboard COMMAND --help` explains one. Django's own work too: `anchorboard help --commands`."
    return "\n".join(["Usage: anchorboard COMMAND [options]", "", *lines, "", more])
