"""The recorded visits to the reference sites, which UX compares a submission's with."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from benchmark.faults import BadInput
from benchmark.filetree import FileTree

REFERENCE = "reference-visit"
LARGEST_FILE_BYTES = 16 << 20
# A whole visit has 15 replies.
FEWEST_REPLIES = 3
# A submitter's own visits lie one folder deeper, under their judge's name.
_LOG = re.compile(r"(?:.*/)?([^/]+)/usability_compare_tmpdir/interact_messages\.json", re.IGNORECASE)
_SCREENSHOT = re.compile(r"screenshot(\d{1,2})\.png", re.IGNORECASE)


class ReferenceVisit(Struct, frozen=True):
    # (role, text), without the system prompt.
    messages: list[tuple[str, str]]
    # PNGs, by step.
    screenshots: dict[int, bytes]

    @property
    def is_cut_short(self) -> bool:
        return sum(role == "assistant" for role, _ in self.messages) < FEWEST_REPLIES

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> "ReferenceVisit":
        return msgspec.msgpack.decode(data, type=cls)


class _Message(Struct):
    role: Literal["system", "user", "assistant"]
    content: str | list[dict[str, Any]]

    @property
    def text(self) -> str:
        parts = [self.content] if isinstance(self.content, str) else [part.get("text", "") for part in self.content]
        return "\n".join(map(str, parts)).strip().encode(errors="replace").decode()


def find_references(folder: Path, task_names: Collection[str]) -> Iterator[tuple[str, str, bytes]]:
    tree = FileTree.of_folder(folder)
    tasks = {name.lower(): name for name in task_names}
    for path in tree.paths:
        if (found := _LOG.fullmatch(f"{tree.name}/{path}")) and (task := tasks.get(found[1].lower())):
            yield task, REFERENCE, _read_visit(tree, path).encode()


def _read_visit(tree: FileTree, log: str) -> ReferenceVisit:
    try:
        messages = msgspec.convert(json.loads(tree.read(log, LARGEST_FILE_BYTES)), list[_Message])
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{log} is not a recorded visit: {error}.") from error
    folder = log.rpartition("/")[0]
    screenshots = {
        int(found[1]): tree.read(f"{folder}/{name}", LARGEST_FILE_BYTES)
        for name in tree.under(folder)
        if (found := _SCREENSHOT.fullmatch(name))
    }
    if broken := [step for step, image in screenshots.items() if not _is_whole_png(image)]:
        raise BadInput(f"{folder}/screenshot{broken[0]}.png is not a whole PNG image.")
    return ReferenceVisit([(each.role, each.text) for each in messages if each.role != "system"], screenshots)


def _is_whole_png(image: bytes) -> bool:
    return image.startswith(b"\x89PNG") and b"IEND" in image[-64:]
