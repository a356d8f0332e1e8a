"""The output folder, in FronTalk's own layout. A kill at any moment leaves each record and site whole, or absent."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from benchmark.faults import BadInput
from benchmark.frontalk import placeholders
from benchmark.frontalk.conversation import site_folder
from benchmark.frontalk.generating.records import RunSummary, Settings, TurnRecord
from benchmark.frontalk.generating.replies import Site
from benchmark.llm.messages import Message
from benchmark.out_folders import LOCK, PARTIAL, locked, write_whole

DISCARDED = ".backup-prior-to-reflect"
# With whatever folder the coder made up for it.
_PLACEHOLDER = re.compile(r"""(?<=["'`(=,\s])(?:[\w./-]*/)?(placeholder\.(?:png|mp4|mp3|pdf))\b""")


class OutputFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.ledger = root / "usage.jsonl"
        self._summary = root / "run.json"
        self._messages = root / "messages.jsonl"

    @contextmanager
    def claimed(self, settings: Settings) -> Iterator[None]:
        self._check(settings)
        with locked(self.root):
            yield

    def begin(self, summary: RunSummary) -> None:
        """The chat log is written afresh from the records, so it cannot hold half a turn, or one twice."""
        if not self._summary.exists():
            self.write_summary(summary)
        self._messages.write_bytes(b"")
        for name in placeholders.NAMES:
            write_whole(self.root / "placeholder" / name, (placeholders.FOLDER / name).read_bytes())

    def write_summary(self, summary: RunSummary) -> None:
        write_whole(self._summary, msgspec.json.format(msgspec.json.encode(summary)))

    def log(self, dialogue: str, message: Message, is_after_omissions: bool = False) -> None:
        with self._messages.open("ab") as file:
            file.write(_ascii_json([dialogue, message, *["MAY TRUNCATED"] * is_after_omissions]) + b"\n")

    def read_record(self, dialogue: str, turn: int) -> TurnRecord:
        file = self._record(dialogue, turn)
        try:
            return msgspec.json.decode(file.read_bytes(), type=TurnRecord) if file.exists() else TurnRecord()
        except msgspec.DecodeError as error:
            raise BadInput(f"{file} is damaged ({error}). Delete {file.parent} to do that dialogue again.") from error

    def write_record(self, dialogue: str, turn: int, record: TurnRecord) -> None:
        write_whole(self._record(dialogue, turn), msgspec.json.encode(record))

    def drawing(self, dialogue: str, turn: int) -> Path:
        return self.root / "draw" / dialogue / f"{turn}.png"

    def write_drawing(self, dialogue: str, turn: int, png: bytes, chat: list[Message]) -> None:
        write_whole(self.drawing(dialogue, turn), png)
        write_whole(self.drawing(dialogue, turn).with_name(f"{turn}-messages.json"), _ascii_json(chat))

    def site(self, dialogue: str, turn: int, is_discarded: bool = False) -> Path:
        return self.root / site_folder(turn) / (dialogue + DISCARDED * is_discarded)

    def candidate(self, dialogue: str, turn: int) -> Path:
        """Where AceCoder's first try lies while it is checked."""
        return self.root / site_folder(turn) / f"{dialogue}.candidate{PARTIAL}"

    def critic_trace(self, dialogue: str, turn: int, checked: int) -> Path:
        return self.root / "ours_tmpdir" / dialogue / f"t.{turn}-reflect.{'curr' if checked == turn else checked}"

    def forget_sites(self, dialogue: str, turn: int) -> None:
        for folder in (self.site(dialogue, turn), self.site(dialogue, turn, is_discarded=True)):
            shutil.rmtree(folder, ignore_errors=True)

    def _record(self, dialogue: str, turn: int) -> Path:
        return self.root / "turns" / dialogue / f"{turn}.json"

    def _check(self, settings: Settings) -> None:
        if not self._summary.exists():
            ours = (LOCK, self._summary.name + PARTIAL, ".DS_Store")
            if self.root.exists() and (not self.root.is_dir() or any(f.name not in ours for f in self.root.iterdir())):
                raise BadInput(f"{self.root} is neither an empty folder nor an earlier run. Choose another --out.")
            return
        try:
            earlier = msgspec.structs.asdict(msgspec.json.decode(self._summary.read_bytes(), type=Settings))
        except msgspec.DecodeError as error:
            raise BadInput(f"{self._summary} is not that of a FronTalk run ({error}). Choose another --out.") from error
        if changed := [name for name, value in earlier.items() if getattr(settings, name) != value]:
            was = ", ".join(f"{name.replace('_', ' ')} {earlier[name]!r}" for name in changed)
            raise BadInput(f"{self.root} holds a run with {was}. Go on with the same, or choose another --out.")


def write_site(folder: Path, site: Site, verdicts: str = "") -> None:
    """Placeholder names become paths to the output folder's own copies, so that a site works when opened as a file."""
    partial = folder.with_name(folder.name + PARTIAL)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name, text in site.items():
        # A script's paths start from the page that runs it.
        depth = 0 if name.lower().endswith((".js", ".mjs", ".jsx", ".json")) else name.count("/")
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        (partial / name).write_bytes(_PLACEHOLDER.sub("../" * (2 + depth) + r"placeholder/\1", text).encode())
    if verdicts:
        (partial / "reflect.json").write_text(verdicts)
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)


def _ascii_json(value: Any) -> bytes:
    """FronTalk's own tools read these files in the system's encoding."""
    return json.dumps(value).encode()
