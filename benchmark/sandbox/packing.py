"""Packs parts of a workspace for the engine. A link is packed as a link, and never followed."""

import io
import posixpath
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from docker.utils.build import PatternMatcher

from benchmark.filetree import SKIPPED
from benchmark.sandbox.compose.project import Build

DOCKERFILE = ".anchorboard.Dockerfile"
# A zip's files have no modes, so scripts must not depend on one. Docker does the same on Windows.
CONTEXT_MODE = 0o755
# A mounted folder is usually writable for whichever user the service runs as.
MOUNTED_MODE = 0o777


@contextmanager
def build_context(workspace: Path, build: Build, dockerfile: str, examples: Mapping[str, str]) -> Iterator[IO[bytes]]:
    # The engine takes out again what .dockerignore names of these two.
    ours = {DOCKERFILE: dockerfile.encode(), ".dockerignore": f"{DOCKERFILE}\n.dockerignore\n".encode()}
    files = _files_under(workspace, build.context, build.ignored, examples)
    with packed({name: file for name, file in files.items() if name.split("/")[0] not in ours} | ours) as tar:
        yield tar


def mounted_folder(workspace: Path, folder: str, examples: Mapping[str, str]) -> dict[str, Path | bytes]:
    return {".": workspace / folder, **_files_under(workspace, folder, (), examples)}


@contextmanager
def packed(files: Mapping[str, Path | bytes], mode: int = CONTEXT_MODE) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as output:
        with tarfile.open(fileobj=output, mode="w") as tar:
            for name, file in files.items():
                entry = tarfile.TarInfo(name)
                entry.mode, entry.mtime = mode, int(time.time())
                if isinstance(file, bytes):
                    entry.size = len(file)
                    tar.addfile(entry, io.BytesIO(file))
                elif file.is_symlink():
                    entry.type, entry.linkname = tarfile.SYMTYPE, str(file.readlink())
                    tar.addfile(entry)
                elif file.is_file():
                    entry.size = file.stat().st_size
                    with file.open("rb") as content:
                        tar.addfile(entry, content)
                elif not file.exists() or file.is_dir():
                    entry.type = tarfile.DIRTYPE
                    tar.addfile(entry)
        output.seek(0)
        yield output


def _files_under(workspace: Path, folder: str, ignored: Iterable[str], examples: Mapping[str, str]) -> dict[str, Path]:
    """What an upload leaves out is left out here too, so that a folder scores as its zip does."""
    root = workspace / folder
    matcher = PatternMatcher([*ignored, *(f"**/{name}" for name in SKIPPED)])
    files = {name: root / name for name in sorted(matcher.walk(str(root)))} if root.is_dir() else {}
    for missing, example in examples.items():
        name = posixpath.relpath(f"/{missing}", f"/{folder}")
        if not name.startswith("../") and not matcher.matches(name):
            files[name] = workspace / example
    return files
