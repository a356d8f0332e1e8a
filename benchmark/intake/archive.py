"""Opens an untrusted zip: refuses a hostile one from its directory alone, and tidies an honest one's names."""

import posixpath
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, Any, cast

from benchmark.faults import BadInput
from benchmark.filetree import SKIPPED, FileTree
from benchmark.intake.limits import Limits

# A small zip of repetitive text can have any ratio, and harms nobody.
RATIO_APPLIES_FROM_BYTES = 100 << 20
MOST_LINKS = 1000
MOST_DEPTH = 40
MOST_PATH_BYTES = 1000
DIRECTORY_BYTES_PER_FILE = 300

_ENCRYPTED, _UTF8_NAMES = 0x1, 0x800
_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")
_SKIPPED = re.compile(rf"/(?:\._|(?:{'|'.join(map(re.escape, SKIPPED))})/)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def megabytes(size: float) -> str:
    return f"{size / 2**30:.3g} GB" if size >= 1000 * 2**20 else f"{size / 2**20:.3g} MB"


def too_large(name: str, size: int, limits: Limits) -> BadInput:
    return BadInput(f"{name} is {megabytes(size)}; the limit is {megabytes(limits.zip_bytes)} a zip.")


class Archive:
    def __init__(self, source: zipfile.ZipFile, name: str, size: int, limits: Limits) -> None:
        self._source = source
        self._limits = limits
        self._entries: dict[str, zipfile.ZipInfo] = {}
        self._folders: list[str] = []
        self.skipped_files = 0
        links = self._list()
        self._follow(links)
        self._check_size(size)
        self.tree = FileTree(re.sub(r"(?i)\.zip$", "", name), self._entries, self._open)
        self._check_clashes()

    def extract(self, files: Mapping[str, str], destination: Path) -> None:
        """Given paths in the zip by name. Writes plain files only: never a link, a device or a special mode."""
        destination.mkdir(parents=True, exist_ok=True)
        for name, path in files.items():
            target = destination / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with self._open(path) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            # A container may run it as its entry point.
            if self._entries[path].external_attr >> 16 & stat.S_IXUSR:
                target.chmod(0o755)

    def make_folders(self, folder: str, destination: Path) -> None:
        """The empty ones too, which a Dockerfile may copy."""
        top = f"{folder}/" if folder else ""
        for path in self._folders:
            if path.startswith(top) and path.count("/") < MOST_DEPTH:
                # One that a file is in the way of, or whose name is too long, holds nothing that could be lost.
                with suppress(OSError):
                    (destination / path.removeprefix(top)).mkdir(parents=True, exist_ok=True)

    def fingerprint(self, files: Mapping[str, str]) -> str:
        """Made from the zip's own checksums, so it needs no unpacking. Empty for no files."""
        entries = [(name, self._entries[path]) for name, path in sorted(files.items())]
        listing = "".join(f"{path}\0{entry.CRC}\0{entry.file_size}\0" for path, entry in entries)
        return sha256(listing.encode()).hexdigest() if entries else ""

    def _open(self, path: str) -> IO[bytes]:
        return self._source.open(self._entries[path])

    def _list(self) -> dict[str, zipfile.ZipInfo]:
        links: dict[str, zipfile.ZipInfo] = {}
        for entry in self._source.infolist():
            name = _decoded_name(entry)
            if _OUTSIDE.search(name):
                raise BadInput(f"The path {name[:200]} leaves the zip's folder.")
            is_folder = name.endswith("/") or stat.S_ISDIR(entry.external_attr >> 16)
            if _SKIPPED.search(f"/{name.lower()}/"):
                self.skipped_files += not is_folder
                continue
            path = posixpath.normpath(name)
            if is_folder:
                self._folders.append(path)
                continue
            _check_entry(path, entry)
            (links if stat.S_ISLNK(entry.external_attr >> 16) else self._entries)[path] = entry
        return links

    def _follow(self, links: dict[str, zipfile.ZipInfo]) -> None:
        """A link that stays inside the zip stands for the files that it points at."""
        if len(links) > MOST_LINKS:
            raise BadInput(f"The zip holds {len(links):,} symbolic links; the limit is {MOST_LINKS:,}.")
        files = sorted(self._entries) if links else []
        for path, entry in links.items():
            with self._source.open(entry) as file:
                written = file.read(MOST_PATH_BYTES).decode(errors="replace").replace("\\", "/")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), written))
            if _OUTSIDE.search(target) or re.match("[A-Za-z]:", written):
                raise BadInput(f"The link {path} points outside the zip, at {written[:200]}.")
            if target in self._entries:
                self._entries[path] = self._entries[target]
            for inner in files[bisect_left(files, f"{target}/") : bisect_left(files, f"{target}0")]:
                alias = path + inner.removeprefix(target)
                _check_entry(alias, self._entries[inner])
                self._entries[alias] = self._entries[inner]
            if len(self._entries) > self._limits.files:
                raise _too_many_files(self._limits)

    def _check_size(self, zip_size: int) -> None:
        # zipfile never inflates a member past the size that the directory declares.
        size = sum(entry.file_size for entry in self._entries.values())
        if size > self._limits.unpacked_bytes:
            most = megabytes(self._limits.unpacked_bytes)
            raise BadInput(f"The zip unpacks to {megabytes(size)}; the limit is {most}.")
        if size > max(RATIO_APPLIES_FROM_BYTES, zip_size * self._limits.ratio):
            raise BadInput(
                f"The zip unpacks to {size // zip_size:,} times its size, as a zip bomb does; "
                f"the limit is {self._limits.ratio} times."
            )

    def _check_clashes(self) -> None:
        paths = self.tree.paths
        for path in paths:
            below = bisect_left(paths, f"{path}/")
            if below < len(paths) and paths[below].startswith(f"{path}/"):
                raise BadInput(f"The zip holds {path} both as a file and as a folder.")


@contextmanager
def open_archive(file: IO[bytes], name: str, limits: Limits) -> Iterator[Archive]:
    """Damage that shows only when a member is read is `BadInput` too."""
    size = file.seek(0, 2)
    if size > limits.zip_bytes:
        raise too_large(name, size, limits)
    guard = _DirectoryGuard(file, limits)
    try:
        source = zipfile.ZipFile(cast(IO[bytes], guard))
    except (*_DAMAGE, ValueError) as error:
        raise BadInput(_why_unreadable(file, name)) from error
    guard.is_listing = False
    file.seek(0)
    # A zip that is cut just after a zip inside it ends with that one's directory.
    if file.read(4) == b"PK\x03\x04" and all(entry.header_offset for entry in source.infolist()):
        raise BadInput(_why_unreadable(file, name))
    try:
        with source:
            if any(not 0 <= entry.header_offset < size for entry in source.infolist()):
                raise zipfile.BadZipFile("its directory points outside the file")
            yield Archive(source, name, size, limits)
    except _DAMAGE as error:
        raise BadInput(f"{name} is damaged ({str(error)[:200]}). Make the zip again and upload it anew.") from error


class _DirectoryGuard:
    """zipfile builds an object for every entry before anything can count them, so they are counted as it reads."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._file = file
        self._limits = limits
        self.is_listing = True

    def read(self, size: int = -1) -> bytes:
        if self.is_listing and size > max(self._limits.files * DIRECTORY_BYTES_PER_FILE, 1 << 20):
            raise _too_many_files(self._limits)
        data = self._file.read(size)
        if self.is_listing and data.count(b"PK\x01\x02") > self._limits.files:
            raise _too_many_files(self._limits)
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _too_many_files(limits: Limits) -> BadInput:
    advice = "Leave out node_modules, .git and any judge's traces (*_tmpdir)."
    return BadInput(f"The zip holds too many files; the limit is {limits.files:,}. {advice}")


def _why_unreadable(file: IO[bytes], name: str) -> str:
    file.seek(0)
    head = file.read(4)
    if not head:
        return f"{name} is empty."
    if head.startswith(b"PK"):
        return f"{name} is cut short or damaged: the zip's list of files cannot be read. Make or copy it again."
    return f"{name} is not a zip file. Put the run folders into a .zip archive; tar, 7z and rar are not read."


def _decoded_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if name.isascii():
        return name
    if not entry.flag_bits & _UTF8_NAMES:
        # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _check_entry(path: str, entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise BadInput("The zip is encrypted. Make it again without a password.")
    # zipfile cannot bound the memory that the other methods take.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = zipfile.compressor_names.get(entry.compress_type, "an unknown method")  # type: ignore[attr-defined]
        raise BadInput(f"{path[:200]} is compressed with {method}. Make the zip again with ordinary Deflate.")
    raw = path.encode()
    if path == ".":
        raise BadInput("The zip holds a file without a name.")
    if path.count("/") >= MOST_DEPTH:
        raise BadInput(f"{path[:200]}… is nested more than {MOST_DEPTH} folders deep.")
    if len(raw) > 255 and (len(raw) > MOST_PATH_BYTES or max(map(len, raw.split(b"/"))) > 255):
        raise BadInput(f"The path {path[:200]}… is too long.")
