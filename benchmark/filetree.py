"""The files of a zip or a folder, seen the same way."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from benchmark.faults import BadInput

# Left behind by tools and systems; never part of an app.
SKIPPED = frozenset({"__macosx", ".ds_store", "thumbs.db", "node_modules", ".git", ".venv", "__pycache__"})
SMALL_FILE_BYTES = 1 << 20


def is_skipped(part: str) -> bool:
    return part.lower() in SKIPPED or part.startswith("._")


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


class FileTree:
    """Paths are relative and use "/"; "" is the top, which goes by `name`."""

    def __init__(self, name: str, paths: Iterable[str], open_file: Callable[[str], IO[bytes]]) -> None:
        self.name = name
        self.paths = sorted(paths)
        self.open = open_file

    @classmethod
    def of_folder(cls, folder: Path) -> "FileTree":
        paths: list[str] = []
        for parent, folders, files in os.walk(folder):
            folders[:] = [name for name in folders if not is_skipped(name)]
            kept = (Path(parent, name) for name in files if not is_skipped(name))
            paths += (file.relative_to(folder).as_posix() for file in kept if not file.is_symlink())
        return cls(folder.resolve().name, paths, lambda path: (folder / path).open("rb"))

    def under(self, folder: str) -> list[str]:
        """Every file below a folder, relative to it."""
        if not folder:
            return self.paths
        # "0" is the character after "/".
        start, end = bisect_left(self.paths, f"{folder}/"), bisect_left(self.paths, f"{folder}0")
        return [path[len(folder) + 1 :] for path in self.paths[start:end]]

    def children(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of the folders and of the files directly in a folder."""
        parts = [path.partition("/") for path in self.under(folder)]
        folders = dict.fromkeys(name for name, slash, _ in parts if slash)
        return list(folders), [name for name, slash, _ in parts if not slash]

    def read(self, path: str, limit: int = SMALL_FILE_BYTES) -> bytes:
        with self.open(path) as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise BadInput(f"{path} is larger than {limit >> 20} MB, the most that such a file may be.")
        return data
