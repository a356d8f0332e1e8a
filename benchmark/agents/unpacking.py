"""Takes a workspace out of its container. The agent chose every name and link in it."""

import os
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from benchmark.faults import PlatformFault
from benchmark.filetree import is_skipped

MOST_BYTES = 8 << 30
MOST_FILES = 250_000


def unpack(stream: IO[bytes], destination: Path) -> None:
    """From a tar stream with one top folder, into an empty folder. Dependencies and devices are left out."""
    try:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            links = _write_files(archive, destination)
    except (tarfile.TarError, OSError) as error:
        raise PlatformFault(f"The workspace could not be copied out of its container: {error}") from error
    # Last, and each in a real folder, so that nothing is written through one.
    for link, target in links.items():
        with suppress(OSError):
            link.symlink_to(target)
    for link in [link for link in links if link.is_symlink() and not stays_inside(link, destination)]:
        link.unlink()


def _write_files(archive: tarfile.TarFile, destination: Path) -> dict[Path, str]:
    """Returns the symbolic links."""
    links = {}
    size = files = 0
    for member in archive:
        if not (target := _place(member.name, destination)):
            continue
        size, files = size + member.size, files + 1
        if size > MOST_BYTES or files > MOST_FILES:
            raise OSError(f"it is past the limit of {MOST_BYTES >> 30} GB or {MOST_FILES:,} files.")
        (target if member.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
        if member.isreg() and (source := archive.extractfile(member)):
            with target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            target.chmod(0o755 if member.mode & 0o100 else 0o644)
        elif member.islnk() and (first := _place(member.linkname, destination)) and first.is_file():
            target.hardlink_to(first)
        elif member.issym():
            links[target] = member.linkname
    return links


def stays_inside(link: Path, folder: Path) -> bool:
    return Path(os.path.realpath(link)).is_relative_to(folder.resolve())


def _place(name: str, destination: Path) -> Path | None:
    parts = PurePosixPath(name).parts[1:]
    return destination.joinpath(*parts) if parts and ".." not in parts and not any(map(is_skipped, parts)) else None
