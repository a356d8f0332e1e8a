"""The only way by which the policy reaches a workspace's files, in a zip or a folder."""

import fnmatch
import glob
import os
import posixpath
import re
from pathlib import Path

from benchmark.faults import AppFault, BadInput
from benchmark.filetree import FileTree, join
from benchmark.sandbox.compose.project import Refused
from benchmark.text import decode_text

MOST_FILE_BYTES = 64 << 10
MOST_PATH_CHARACTERS = 250
# Characters read and produced for one project. Real ones take under 20,000; aliases and variables can multiply.
MOST_WORK = 300_000
_ELSEWHERE = re.compile(r"[/~]|[\w+.-]+:|git@")


class WorkspaceFiles:
    def __init__(self, tree: FileTree, workspace: str = "", on_disk: Path | None = None) -> None:
        """A zip's links are resolved when it is opened. A folder's are resolved here, through `on_disk`."""
        self._tree = tree
        self._workspace = workspace
        self._on_disk = on_disk
        self._work = 0
        self._names = set(tree.under(workspace))
        self.top = [name for name in self._names if "/" not in name]
        if on_disk:
            self.top += (link.name for link in on_disk.iterdir() if link.is_symlink())
        self.examples: dict[str, str] = {}

    @classmethod
    def of_folder(cls, folder: Path) -> "WorkspaceFiles":
        return cls(FileTree.of_folder(folder), on_disk=folder.resolve())

    def locate(self, folder: str, written: str) -> str:
        """Where a path that a file in `folder` gives really leads, whether or not anything is there."""
        if "\0" in written or len(written) > MOST_PATH_CHARACTERS:
            raise AppFault(f"{written[:80]!r} is not a path")
        path = posixpath.normpath(posixpath.join(folder, written.replace("\\", "/")))
        if _ELSEWHERE.match(written) or path.partition("/")[0] in ("", ".."):
            raise Refused(f"{written[:200]} is outside the workspace")
        if self._on_disk:
            real = Path(os.path.realpath(self._on_disk / path))
            if not real.is_relative_to(self._on_disk):
                raise Refused(f"{written[:200]} leads outside the workspace through a link")
            path = real.relative_to(self._on_disk).as_posix()
        return "" if path == "." else path

    def locate_file(self, folder: str, written: str) -> str:
        """As `locate`, but a missing .env is its example, which READMEs tell people to copy."""
        path = self.locate(folder, written)
        is_missing_env = ".env" in posixpath.basename(path) and not self.is_file(path)
        if is_missing_env and self.is_file(example := self.locate("", f"{path}.example")):
            self.examples[path] = example
            return example
        return path

    def is_file(self, path: str) -> bool:
        return path in self._names

    def has_match(self, folder: str, patterns: list[str]) -> bool:
        self.spend(len(self._names) * len(patterns) // 50)
        paths = (join(glob.escape(folder), posixpath.normpath(pattern).lstrip("/")) for pattern in patterns)
        return any(fnmatch.filter(self._names, f"{path}*") for path in paths)

    def text(self, path: str) -> str:
        if not self.is_file(path):
            raise AppFault(f"{path[:200]} is missing")
        with self._tree.open(join(self._workspace, path)) as file:
            data = file.read(MOST_FILE_BYTES + 1)
        if len(data) > MOST_FILE_BYTES:
            raise Refused(f"{path} is larger than {MOST_FILE_BYTES >> 10} kB")
        self.spend(len(data) + 1000)
        return decode_text(data).replace("\r\n", "\n")

    def spend(self, characters: int) -> None:
        self._work += characters
        if self._work > MOST_WORK:
            raise BadInput(f"its files, aliases and variables come to more than {MOST_WORK:,} characters")
