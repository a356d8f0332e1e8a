"""What one turn changed in a site's files."""

from collections.abc import Iterator
from itertools import islice

from django.utils.safestring import SafeString

from benchmark.filetree import SMALL_FILE_BYTES, FileTree, join
from benchmark.frontalk.conversation import site_folder
from replays.display.panels import Painter, Panel
from replays.formats.steps import FileChange

MOST_FILES = 30
# More files than this share the room on the page.
FILES_WITH_FULL_ROOM = 6


def changes_of(files: FileTree, earlier: int | None, turn: int, *, in_full: bool) -> tuple[list[Panel], bool]:
    """A diff for each file that differs between two turns' sites, and whether there are more than these."""
    changed = list(islice(_changed(files, earlier, turn), MOST_FILES + 1))
    painter = Painter(in_full=in_full, share=max(len(changed) // FILES_WITH_FULL_ROOM, 1))
    return [_panel(painter, *change) for change in changed[:MOST_FILES]], len(changed) > MOST_FILES


def _changed(files: FileTree, earlier: int | None, turn: int) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    sites = [{} if each is None else _paths(files, each) for each in (earlier, turn)]
    for name in sorted(sites[0].keys() | sites[1].keys(), key=lambda name: (name != "index.html", name)):
        before, after = (_start(files, site[name]) if name in site else None for site in sites)
        if before != after:
            yield name, before, after


def _paths(files: FileTree, turn: int) -> dict[str, str]:
    return {name: join(site_folder(turn), name) for name in files.under(site_folder(turn))}


def _start(files: FileTree, path: str) -> bytes:
    with files.open(path) as file:
        return file.read(SMALL_FILE_BYTES + 1)


def _panel(painter: Painter, name: str, before: bytes | None, after: bytes | None) -> Panel:
    if any(data and (len(data) > SMALL_FILE_BYTES or b"\0" in data) for data in (before, after)):
        return Panel(
            "change", name, SafeString(), note="deleted" if after is None else "not text, or too large to show"
        )
    old, new = (None if data is None else data.decode(errors="replace") for data in (before, after))
    return painter.change(FileChange(name, "delete" if new is None else "write", old, new), is_done=True)
