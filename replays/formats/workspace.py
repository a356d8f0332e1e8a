"""Follows the files that a log writes, so that each change knows the whole file before and after it."""

import posixpath
import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import IO, NamedTuple

from msgspec.structs import replace

from replays.formats.steps import FileChange

# Every change keeps a whole file, so small edits to a large one could outgrow the log without bound.
REBUILT_BYTES_FREE = 64 * 1024 * 1024
REBUILT_BYTES_FOR_EACH_OF_LOG = 4
MAX_FILE_CHARACTERS = 32 * 1024 * 1024
# And each `rm -r` or pattern looks through all files.
MOST_FILES_LOOKED_AT = 2_000_000
MAX_PATH = 1000


def normal(path: str) -> str:
    """One spelling for each place. On macOS, /tmp and /var are also /private/tmp and /private/var."""
    path = posixpath.normpath(path.replace("\\", "/"))
    return path.removeprefix("/private") if path.startswith(("/private/tmp/", "/private/var/")) else path


def _run_name(root: str) -> str:
    """The folder above the workspace, between slashes, if its name is so particular that it can be no other.

    Links and renamed archives give one run's folder several paths within one log.
    """
    name = root.rpartition("/")[0].rpartition("/")[2]
    return f"/{name}/" if len(name) >= 16 and re.search(r"\d{4}", name) else ""


def relative_to(root: str, path: str) -> str:
    path = normal(path)
    path = path if is_absolute(path) else posixpath.normpath(posixpath.join(root, path))
    if not root:
        return path
    parent, run_name = root.rpartition("/")[0], _run_name(root)
    if run_name and run_name in path and not path.startswith(parent):
        path = f"{parent}/{path.partition(run_name)[2]}"
    if path == root or path.startswith(root + "/"):
        return path[len(root) + 1 :] or "."
    return ".." + path[len(parent) :] if parent.count("/") > 2 and path.startswith(parent + "/") else path


def is_absolute(path: str) -> bool:
    return path[:1] == "/" or path[1:3] == ":/"


def is_inside(path: str) -> bool:
    """Whether a path from `relative_to` names a file in the workspace."""
    return not is_absolute(path) and path != "." and ".." not in path.split("/") and "\0" not in path


@lru_cache(maxsize=32)
def _shortener(root: str) -> Callable[[str], str]:
    parent, run_name = root.rpartition("/")[0], _run_name(root)
    other_path = re.compile(r"""(?<![\w./-])(?:/[^\s/"']{1,200}+){1,24}?""" + re.escape(run_name))
    whole_root = re.compile(re.escape(root) + r"(?:/(?=[\w.])|(?![\w.-]))")

    def shorten_text(text: str) -> str:
        if (run_name or parent) not in text:
            return text
        text = text.replace("/private" + parent, parent)
        if run_name and text.count(run_name) > text.count(parent):
            text = other_path.sub(lambda _: parent + "/", text)
        text = whole_root.sub(lambda found: "" if found[0] != root else ".", text).removeprefix("cd . && ")
        return text.replace(parent + "/", "../") if parent.count("/") > 2 else text

    return shorten_text


def shorten(root: str, text: str) -> str:
    """Text with the workspace's long path taken out. A short one such as /app is no burden, and too easily confused."""
    return _shortener(root)(text) if len(root) >= 16 and len(text) >= 16 else text


class _Held(NamedTuple):
    offset: int
    size: int
    uncertain: bool = False


class Workspace:
    """Contents wait in `scratch`, a temporary file, since a log can write more than fits in memory."""

    def __init__(self, scratch: IO[bytes], log_bytes: int = 0) -> None:
        self.scratch = scratch
        self.size = self.looked_at = 0
        self.room = REBUILT_BYTES_FREE + REBUILT_BYTES_FOR_EACH_OF_LOG * log_bytes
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
        if change.before is None and held and self.size < self.room:
            change.before = self._read(held)
            change.uncertain |= held.uncertain and change.after is None
        if change.after is None and change.before is not None:
            change.after = _edited(change.before, change)
        self._hold(change)
        return [change]

    @property
    def is_overwhelmed(self) -> bool:
        return self.size >= self.room or self.looked_at > MOST_FILES_LOOKED_AT

    def _look_through(self, paths: Collection[str]) -> Collection[str]:
        self.looked_at += len(paths)
        return paths if self.looked_at <= MOST_FILES_LOOKED_AT else ()

    def _named(self, path: str) -> list[str]:
        if "*" in path and path.count("*") < 5:
            pattern = "*" + path.replace("[", "[[]").removeprefix("./")
            matching = [known for known in self._look_through(self.files) if fnmatchcase(known, pattern)]
            return [known for known in matching if (held := self.files[known]) and not held.uncertain]
        same_name = self.by_name.get(posixpath.basename(path), set())
        if path in same_name:
            return [path] if self.files[path] else []
        matching = [known for known in self._look_through(same_name) if known.endswith("/" + path)]
        return sorted(known for known in matching if self.files[known])

    def _under(self, path: str) -> list[str]:
        if path in self.files:
            return [path]
        return [known for known in self._look_through(self.files) if known.startswith(path + "/")]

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
        if change.after is not None and self.size < self.room:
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
