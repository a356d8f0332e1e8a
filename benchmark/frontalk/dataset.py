"""Reads FronTalk's `data.jsonl`."""

import hashlib
import json
import re
import textwrap
from pathlib import Path

import msgspec

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.task import Dialogue
from benchmark.plugin import Dataset, DatasetTask, Item
from benchmark.text import decode_text, storable

MAX_BYTES = 64 << 20
HEAD_BYTES = 1 << 16
LONGEST_TITLE = 70
# Dialogues have no titles, and most purposes open with the same words.
_PREAMBLE = re.compile(r"\AThe (?:broader )?website(?:, ([^,]+),| of| is likely| is| serves as| appears to be)? ")


def read_dialogues(file: Path) -> list[Dialogue]:
    if file.stat().st_size > MAX_BYTES:
        raise BadInput(f"{file.name} is larger than {MAX_BYTES >> 20} MB, the most that a dataset may be.")
    dialogues: dict[str, Dialogue] = {}
    for number, line in enumerate(decode_text(file.read_bytes()).split("\n"), 1):
        if not line.strip():
            continue
        try:
            dialogue = Dialogue.decode(line.encode())
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(f"Line {number} of {file.name} is not a FronTalk dialogue: {error}.") from error
        if dialogues.setdefault(dialogue.id, dialogue) != dialogue:
            raise BadInput(f"Line {number} of {file.name} gives another dialogue the id {dialogue.id}.")
    if not dialogues:
        raise BadInput(f"{file.name} holds no dialogues.")
    return list(dialogues.values())


def read_dataset(source: Path) -> Dataset | None:
    """`source` is the file itself, under any name, or a folder that holds it."""
    files = [source] if source.is_file() else [source / path for path in FileTree.of_folder(source).paths]
    found = [file for file in files if (file == source or file.suffix.lower() == ".jsonl") and _holds_dialogues(file)]
    if not found:
        return None
    file = min(found, key=lambda file: (file.name.lower() != "data.jsonl", len(file.parts), file))
    tasks = [_task(dialogue) for dialogue in read_dialogues(file)]
    return Dataset(hashlib.sha256(b"\n".join(sorted(task.definition for task in tasks))).hexdigest(), tasks)


def _holds_dialogues(file: Path) -> bool:
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    text = head.decode(json.detect_encoding(head), errors="replace")
    return text.lstrip().startswith("{") and all(f'"{key}":' in text for key in ("cases", "test_conditions"))


def _task(dialogue: Dialogue) -> DatasetTask:
    items = [Item(str(turn), number, dialogue.turns[turn].kind) for turn, number in dialogue.places()]
    return DatasetTask(dialogue.id, _title(storable(dialogue.purpose)) or dialogue.id, dialogue.encode(), items)


def _title(purpose: str) -> str:
    title = textwrap.shorten(_PREAMBLE.sub(r"\1 ", purpose).strip(), LONGEST_TITLE, placeholder="…").replace(",…", "…")
    return title[:1].upper() + title[1:]
