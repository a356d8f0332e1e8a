"""The viewer's Files tab: the workspace as it stood at a step."""

import posixpath
from typing import Any, NamedTuple

from replays.bodies import FileState, Replay
from replays.display.panels import Painter
from replays.selection import Selection
from replays.store.layout import Version

MOST_FILES = 300
MOST_VERSIONS = 40


class FileRow(NamedTuple):
    # Blank where it is the folder of the row above.
    folder: str
    name: str
    url: str
    state: FileState


def _around(position: int, count: int) -> slice:
    start = max(position - count // 2, 0)
    return slice(start, start + count)


def _describe(version: Version) -> str:
    return {"touch": "changed by a command", "delete": "deleted", "write": "written"}.get(version.action, "edited")


def files_context(
    replay: Replay, number: int, path: str | None, selection: Selection, painter: Painter
) -> dict[str, Any]:
    """With no `path`, the file that was last changed is open, so that playing shows the work as it is done."""
    states = sorted(replay.files_at(number), key=lambda state: posixpath.split(state.path))
    if path not in replay.index.files:
        path = max(states, key=lambda state: state.latest.step).path if states else None
    position = next((index for index, state in enumerate(states) if state.path == path), None)
    rows, last_folder = [], ""
    for state in states[_around(position or 0, MOST_FILES)]:
        folder, name = posixpath.split(state.path)
        url = selection.url(view="files", file=state.path)
        rows.append(FileRow(folder if folder != last_folder else "", name, url, state))
        last_folder = folder
    opened = None if position is None else states[position]
    content = replay.content(opened) if opened else None
    versions = replay.index.files.get(path or "", [])
    reached = sum(version.step <= number for version in versions)
    return {
        "files": rows,
        "file_count": len(states),
        "known_count": sum(state.is_known for state in states),
        "has_files": bool(replay.index.files),
        "first_write": min((versions[0].step for versions in replay.index.files.values()), default=None),
        "shell_writes": replay.index.shell_writes,
        "path": path,
        "path_url": selection.url(view="files", file=path),
        "opened": opened,
        "panel": None if content is None else painter.code("", content, path or "", numbered=True),
        "history": [(version, _describe(version)) for version in versions[_around(reached, MOST_VERSIONS)]],
        "version_count": len(versions),
        "step_state": selection.url(),
    }
