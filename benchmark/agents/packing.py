"""Zips what `run` made, and remembers what a site has been sent so that no round counts twice."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path

from benchmark.agents.unpacking import stays_inside
from benchmark.filetree import is_skipped
from benchmark.out_folders import write_whole

SENT_FILE = "submitted.json"


def files_under(folder: Path) -> list[Path]:
    """With the links that stay inside. The site would refuse a zip that has any other."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_skipped(name)]
        for path in (Path(parent, name) for name in folders + files if not is_skipped(name)):
            if stays_inside(path, folder) if path.is_symlink() else path.is_file():
                found.append(path)
    return sorted(found)


def run_files(folder: Path) -> list[Path]:
    """Without the dataset's own files, which the site has."""
    return [folder / "meta.json", *files_under(folder / "logs"), *files_under(folder / "workspace")]


def write_zip(top: Path, files: Iterable[Path], target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files:
            name = os.fsencode(file.relative_to(top)).decode(errors="replace")
            if file.is_symlink():
                link = zipfile.ZipInfo(name)
                link.external_attr = 0o120777 << 16
                archive.writestr(link, os.fsencode(os.path.relpath(os.path.realpath(file), file.parent.resolve())))
            else:
                archive.write(file, name)


class Sent:
    """The parts of one folder that one site has, each with its submission's id."""

    def __init__(self, top: Path, server: str) -> None:
        self._top, self._server = top, server
        self.file = top / SENT_FILE
        self._ids: dict[str, int] = json.loads(self.file.read_bytes()) if self.file.exists() else {}

    def submission_of(self, part: list[Path]) -> int | None:
        return self._ids.get(self._key(part))

    def add(self, parts: Iterable[list[Path]], submission: int) -> None:
        self._ids |= {self._key(part): submission for part in parts}
        write_whole(self.file, json.dumps(self._ids, indent=1).encode())

    def _key(self, part: list[Path]) -> str:
        """A run's meta.json has its times. Other files go by size, as a round can hold gigabytes."""
        digest = hashlib.sha256()
        for file in part:
            digest.update(os.fsencode(f"{file.relative_to(self._top)} {file.lstat().st_size} "))
            digest.update(file.read_bytes() if file.name == "meta.json" and not file.is_symlink() else b"")
        return f"{self._server} {digest.hexdigest()[:24]}"
