"""The scripted judge's work, as the package carries it. Files are named by their content, since many repeat."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from anchorboard.demo.dialogue.script import FOLDER
from benchmark.frontalk.report import Breakage, Report
from benchmark.frontalk.task import Place

RECORDING = FOLDER / "recorded"
INDEX = RECORDING / "index.json"
# From a file's own name to its name in the recording.
Files = dict[str, str]


class RecordedEpisode(Struct):
    outcome: str
    files: Files


class RecordedRun(Struct):
    report: Report
    evidence: Files
    breakages: list[tuple[Place, Breakage]]
    episodes: list[str]


class Recording(Struct):
    rules_version: str
    runs: dict[str, RecordedRun]
    episodes: dict[str, RecordedEpisode]

    @classmethod
    def read(cls) -> "Recording":
        return msgspec.json.decode(INDEX.read_bytes(), type=cls)

    def write(self) -> None:
        INDEX.write_bytes(msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")


def keep(files: dict[str, bytes]) -> Files:
    kept = {name: hashlib.sha256(content).hexdigest()[:12] + Path(name).suffix for name, content in files.items()}
    for name, content in files.items():
        (RECORDING / kept[name]).write_bytes(content)
    return kept


def contents(files: Files) -> dict[str, bytes]:
    return {name: (RECORDING / kept).read_bytes() for name, kept in files.items()}
