"""Reads `messages.jsonl`: what the user said to the coder."""

import base64
import binascii
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.conversation import CONVERSATION_FILE, Conversation, drawing_file
from benchmark.frontalk.jsonl import Allowance, rows
from benchmark.frontalk.output_folders import OutputFolder, output_folders, own_files

LONGEST_INSTRUCTION = 100_000
MOST_TURNS = 100
MOST_MEGABYTES = 2048


class Said(Struct):
    # Were another spelling passed over, every later instruction would be shown a turn early.
    role: Literal["system", "user", "assistant"]
    # None where the simulated user failed.
    content: str | list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        parts = [part.get("text") for part in self.content] if isinstance(self.content, list) else [self.content]
        text = "\n".join(part for part in parts if isinstance(part, str))
        return text[:LONGEST_INSTRUCTION].encode(errors="replace").decode()

    @property
    def drawing(self) -> bytes | None:
        for part in self.content if isinstance(self.content, list) else []:
            with suppress(KeyError, TypeError, AttributeError, binascii.Error, ValueError):
                return base64.b64decode(part["image_url"]["url"].partition("data:image/png;base64,")[2]) or None
        return None


class _Line(Struct, array_like=True):
    id: str
    message: Said


def user_messages(
    tree: FileTree, folder: OutputFolder, allowance: Allowance, task: str = ""
) -> Iterator[tuple[str, Said]]:
    if (path := folder.entries.get("messages.jsonl")) and not tree.under(path):
        for line in rows(tree, path, _Line, 'a message: [id, {"role": …, "content": …}]', allowance, task):
            if line.message.role == "user" and task.lower() in ("", line.id.lower()):
                yield line.id, line.message


def excerpts(tree: FileTree, workspace: str, task: str) -> dict[str, bytes]:
    """The dialogue's conversation, and any drawing that only its messages hold."""
    folder, present = output_folders(tree)[workspace], own_files(tree, workspace, task)
    instructions, files, allowance = [], {}, Allowance("messages", MOST_MEGABYTES)
    # Messages are only shown, so a damaged file is read as far as it goes and stops no judging.
    with suppress(BadInput):
        for turn, (_, said) in zip(range(MOST_TURNS), user_messages(tree, folder, allowance, task), strict=False):
            instructions.append(said.text)
            if drawing_file(turn) not in present and (drawing := said.drawing):
                files[drawing_file(turn)] = drawing
    return files | {CONVERSATION_FILE: Conversation(instructions, folder.site_turns).encode()}
