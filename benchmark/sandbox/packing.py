"""Packs parts of a workspace for the engine. A link is packed as a link, and never followed."""

import io
import posixpath
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

from docker.utils.build import Pattern, PatternMatcher
from docker.utils.fnmatch import fnmatchcase

from benchmark.filetree import is_skipped
from benchmark.sandbox.compose.project import Build, Copy

DOCKERFILE = ".anchorboard.Dockerfile"
# A zip's files have no modes, so scripts must not depend on one. Docker does the same on Windows.
USUAL_MODE = 0o755
# A mounted folder is usually writable for whichever user the service runs as.
FOLDER_MODE = 0o777

Archive = AbstractContextManager[IO[bytes]]


def build_context(workspace: Path, build: Build, dockerfile: str, examples: Mapping[str, str]) -> Archive:
    # The engine takes out again what .dockerignore names of these two.
    ours = {DOCKERFILE: dockerfile.encode(), ".dockerignore": f"{DOCKERFILE}\n.dockerignore\n".encode()}
    files = _files_under(workspace, build.context, build.ignored, examples)
    return _packed({name: file for name, file in files.items() if name.split("/")[0] not in ours} | ours, USUAL_MODE)


def mounted(workspace: Path, copy: Copy, examples: Mapping[str, str]) -> Archive:
    """To unpack at a container's root."""
    top = copy.target.lstrip("/")
    if isinstance(copy.source, bytes):
        return _packed({top: copy.source}, USUAL_MODE)
    source = workspace / copy.source
    inside = {f"{top}/{name}": file for name, file in _files_under(workspace, copy.source, (), examples).items()}
    return _packed({top: source} | inside, USUAL_MODE if source.is_file() else FOLDER_MODE)


@contextmanager
def _packed(files: Mapping[str, Path | bytes], mode: int) -> Iterator[IO[bytes]]:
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


class _ExactPattern(Pattern):
    """The SDK's own ignores letter case, and Docker does not: `**/logs` leaves `src/Logs` in."""

    def match(self, filepath: str) -> bool:
        return fnmatchcase(filepath, self.cleaned_pattern)


class _LeftOut(PatternMatcher):
    """What an upload leaves out is left out here too, so that a folder scores as its zip does."""

    def __init__(self, ignored: Iterable[str]) -> None:
        self.patterns = [pattern for pattern in map(_ExactPattern, ignored) if pattern.dirs]

    def matches(self, filepath: Any) -> bool:
        return any(map(is_skipped, filepath.split("/"))) or super().matches(filepath)


def _files_under(workspace: Path, folder: str, ignored: Iterable[str], examples: Mapping[str, str]) -> dict[str, Path]:
    if not (root := workspace / folder).is_dir():
        return {}
    matcher = _LeftOut(ignored)
    files = {name: root / name for name in sorted(matcher.walk(str(root)))}
    for missing, example in examples.items():
        name = posixpath.relpath(f"/{missing}", f"/{folder}")
        if not name.startswith("../") and not matcher.matches(name):
            files[name] = workspace / example
    return files
