"""Follows the files that a log writes, so that each change knows the whole file before and after it."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import IO, NamedTuple

from msgspec.structs import replace

from replays.formats.steps import FileChange

# Every change keeps a whole file, so small edits to a large one could outgrow the log without bound.
MAX_REBUILT_BYTES = 1024 * 1024 * 1024
MAX_FILE_CHARACTERS = 32 * 1024 * 1024
MAX_PATH = 1000
MOST_TOUCHED = 200


def normal(path: str) -> str:
    """One spelling for each place. On macOS, /tmp and /var are also /private/tmp and /private/var."""
    path = posixpath.normpath(path.replace("\\", "/"))
    return path.removeprefix("/private") if path.startswith(("/private/tmp/", "/private/var/")) else path


def relative_to(root: str, path: str) -> str:
    path = normal(path)
    path = path if is_absolute(path) else posixpath.normpath(posixpath.join(root, path))
    if not root:
        return path
    if path == root or path.startswith(root + "/"):
        return path[len(root) + 1 :] or "."
    parent = root.rpartition("/")[0]
    return ".." + path[len(parent) :] if parent.count("/") > 2 and path.startswith(parent + "/") else path


def is_absolute(path: str) -> bool:
    return path[:1] == "/" or path[1:3] == ":/"


def is_inside(path: str) -> bool:
    """Whether a path from `relative_to` names a file in the workspace."""
    return not is_absolute(path) and path != "." and ".." not in path.split("/") and "\0" not in path


def shorten(root: str, text: str) -> str:
    """Text with the workspace's long path taken out. A short one such as /app is no burden, and too easily confused."""
    parent = root.rpartition("/")[0]
    if len(root) < 16 or parent not in text:
        return text
    text = text.replace("/private" + parent, parent)
    text = re.sub(re.escape(root) + r"(?:/(?=[\w.])|(?![\w.-]))", lambda found: "" if found[0] != root else ".", text)
    return text.replace(parent + "/", "../") if parent.count("/") > 2 else text


class _Held(NamedTuple):
    offset: int
    size: int
    uncertain: bool = False


class Workspace:
    """Contents wait in `scratch`, a temporary file, since a log can write more than fits in memory."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self.scratch = scratch
        self.size = 0
        # None: the file exists, and its content is unknown.
        self.files: dict[str, _Held | None] = {}
        self.by_name: dict[str, set[str]] = {}

    def apply(self, change: FileChange) -> list[FileChange]:
        """The change, completed; for a shell's guesses, one for each known file that it reaches."""
        if change.action == "touch":
            return [self._touch(path) for path in self._named(change.path)]
        if change.action == "delete" and change.by_shell:
            return [self._delete(replace(change, path=path)) for path in self._under(change.path)]
        if change.action == "delete":
            return [self._delete(change)]
        held = self.files.get(change.path)
        if change.before is None and held:
            change.before = self._read(held)
            change.uncertain |= held.uncertain and change.after is None
        if change.after is None and change.before is not None:
            change.after = _edited(change.before, change)
        self._hold(change)
        return [change]

    def _named(self, path: str) -> list[str]:
        if "*" in path and path.count("*") < 5:
            pattern = "*" + path.replace("[", "[[]").removeprefix("./")
            return [known for known, held in self.files.items() if held and fnmatchcase(known, pattern)][:MOST_TOUCHED]
        same_name = self.by_name.get(posixpath.basename(path), set())
        paths = [path] if path in same_name else sorted(known for known in same_name if known.endswith("/" + path))
        return [path for path in paths if self.files[path]]

    def _under(self, path: str) -> list[str]:
        if path in self.files:
            return [path]
        return [known for known in self.files if known.startswith(path + "/")]

    def _touch(self, path: str) -> FileChange:
        if held := self.files[path]:
            self.files[path] = held._replace(uncertain=True)
        return FileChange(path, "touch", by_shell=True, uncertain=True)

    def _delete(self, change: FileChange) -> FileChange:
        held = self.files.pop(change.path, None)
        self.by_name.get(posixpath.basename(change.path), set()).discard(change.path)
        if held and not change.before and not change.by_shell:
            change.before = self._read(held)
        return change

    def _hold(self, change: FileChange) -> None:
        self.by_name.setdefault(posixpath.basename(change.path), set()).add(change.path)
        self.files[change.path] = None
        if change.after is not None and self.size < MAX_REBUILT_BYTES:
            self.scratch.seek(self.size)
            size = self.scratch.write(change.after.encode())
            self.files[change.path] = _Held(self.size, size, change.uncertain)
            self.size += size

    def _read(self, held: _Held) -> str:
        self.scratch.seek(held.offset)
        return self.scratch.read(held.size).decode()


def _edited(before: str, change: FileChange) -> str | None:
    if change.action == "append":
        return before + change.new
    if change.action != "edit" or change.old not in before or change.old == change.new == "":
        return None
    count = before.count(change.old) if change.replace_all and change.old else 1
    if len(before) + count * len(change.new) > MAX_FILE_CHARACTERS:
        return None
    return before.replace(change.old, change.new, count)
