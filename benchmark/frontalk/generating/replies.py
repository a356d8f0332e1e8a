"""Applies a coder's reply to a site. Files are replaced whole, and nothing is deleted."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

from benchmark.frontalk.generating.blocks import LANGUAGES, MEDIA, PLAIN, Block, find_blocks, suffix_of

# Each file's text, by its path from the site's root.
Site = Mapping[str, str]

HOME = "index.html"
CUT_OFF = "The reply was cut off at the token limit."
DEEPEST = 8
LONGEST_NAME_BYTES = 200
# The output layout keeps these inside each site's folder.
RESERVED = {"reflect.json", "evaluation_tmpdir", "usability_compare_tmpdir"}

_ADDITION = re.compile(r"\b(additions?|additional|append(ed)?|add (\w+ ){0,3}to|snippet|excerpt|partial)\b", re.I)
_WHOLE_PAGE = re.compile(r"<(!doctype|html)\b", re.I)


class _Dropped(Exception):
    """Why a block is left out, in words that follow its name."""


def pages_of(site: Site) -> list[str]:
    """Home first."""
    pages = (name for name in site if suffix_of(name) in ("html", "htm"))
    return sorted(pages, key=lambda name: (name.lower() != HOME, name))


def apply_reply(site: Site, reply: str, is_cut_off: bool = False) -> tuple[Site, list[str]]:
    """The new site, and a warning for everything that was not taken as it stood."""
    draft = _Draft(site)
    for block in find_blocks(reply.encode(errors="replace").decode()):
        try:
            draft.take(block, is_cut_off and not block.is_closed)
        except _Dropped as reason:
            what = repr(block.name[:80]) if block.name else f"a block of {block.code.count(chr(10))} line(s)"
            draft.warnings.append(f"Dropped {what}: {reason}.")
    if is_cut_off:
        draft.warnings.append(CUT_OFF)
    if not draft.written:
        draft.warnings.append("The reply changed no file.")
    return draft.files, draft.warnings


class _Draft:
    def __init__(self, site: Site) -> None:
        self.files = dict(site)
        self.written: set[str] = set()
        self.warnings: list[str] = []
        # Names that differ in letter case alone are one file on macOS and Windows.
        self._spellings = {name.lower(): name for name in site}

    def take(self, block: Block, is_cut_off: bool) -> None:
        if not block.name:
            if not _WHOLE_PAGE.search(block.code) or self.written or len(pages_of(self.files)) > (HOME in self.files):
                raise _Dropped("it has no file name")
            block = replace(block, name=HOME)
            self.warnings.append(f"Took a page with no file name as {HOME}.")
        path = _path_in_site(block.name)
        path = self._spellings.get(path.lower(), path)
        if block.language not in LANGUAGES[suffix_of(path)] | PLAIN:
            raise _Dropped(f"the block under that name is marked {block.language[:20]!r}")
        self.files[path] = self._merged(path, block, is_cut_off) if path in self.files else block.code
        self.written.add(path)
        self._spellings[path.lower()] = path

    def _merged(self, path: str, block: Block, is_cut_off: bool) -> str:
        old = self.files[path]
        if is_cut_off:
            raise _Dropped("the reply ends inside it, so the earlier version stays")
        if _ADDITION.search(block.label) and not _WHOLE_PAGE.search(block.code) and not _repeats(old, block.code):
            if suffix_of(path) not in ("css", "js", "mjs"):
                raise _Dropped("it is a part of the file, with no way to tell where it goes")
            self.warnings.append(f"Appended to {path!r}, as its heading asks.")
            return f"{old}\n{block.code}"
        may_quote = path in self.written or block.is_named_in_passing
        if may_quote and len(block.code) < len(old) / 2 and not _WHOLE_PAGE.search(block.code):
            raise _Dropped("it reads as a short quotation, and not as the whole file")
        return block.code


def _path_in_site(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    if PureWindowsPath(name).anchor or ".." in path.parts or name.startswith("~"):
        raise _Dropped("the path leads out of the site")
    if suffix_of(path.name) in MEDIA:
        raise _Dropped("text cannot be a media file")
    if (
        not name.isprintable()
        or len(name.encode()) > LONGEST_NAME_BYTES
        or len(path.parts) > DEEPEST
        or suffix_of(path.name) not in LANGUAGES
        # So that no file can stand where another needs a folder.
        or any(suffix_of(folder) in LANGUAGES for folder in path.parts[:-1])
    ):
        raise _Dropped("no file can have that name")
    if path.parts[0].lower() in RESERVED:
        raise _Dropped("the output folder uses that name")
    return str(path)


def _repeats(old: str, new: str) -> bool:
    """Whether `new` holds most of `old`, and so is the whole file whatever its heading says."""
    before, after = ({line.strip() for line in text.splitlines() if len(line.strip()) > 4} for text in (old, new))
    return len(before & after) > len(before) / 2
