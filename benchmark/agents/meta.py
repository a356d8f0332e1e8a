"""A run's meta.json: VISTA's keys, then the settings and the ending that VISTA does not record."""

import json
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from benchmark.faults import BadInput
from benchmark.out_folders import write_whole
from replays.formats.steps import Tokens

# "running" is also what a killed command leaves.
Status = Literal["running", "finished", "killed", "failed", "interrupted"]
# Runs that differ in one of these are not the same entrant's.
SETTINGS = ("cli", "cli_version", "model", "effort", "variant", "preload", "skill", "docker_engine", "suite")


class Meta(Struct, kw_only=True):
    run_id: str
    task: str
    variant: str
    cli: str
    cli_version: str
    cli_bin: str
    model: str
    preload: bool
    skill: bool
    compose_project: str = ""
    frontend_port: int
    backend_port: int
    started_at: str = ""
    # VISTA's scorer then finds the annotations when it is run from the dataset's tasks folder.
    tasks_root: str = "."
    run_dir: str

    suite: str
    effort: str
    api_host: str
    max_tokens: int | None
    ran_in: str
    docker_engine: bool
    idle_seconds: float | None
    timeout_seconds: float

    status: Status = "running"
    reason: str = ""
    ended_at: str = ""
    seconds: float | None = None
    tool_calls: int | None = None
    tokens: Tokens = field(default_factory=Tokens)
    cost_usd: float | None = None

    def is_attempt(self, keep_failed: bool) -> bool:
        """Whether it is the model's work, to be kept however bad. An agent that did nothing had no model."""
        is_cut_short = self.status == "killed" or (self.status == "failed" and keep_failed)
        return self.status == "finished" or (is_cut_short and (self.tool_calls != 0 or bool(self.tokens.output)))

    def save(self, folder: Path) -> None:
        write_whole(folder / "meta.json", msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    @classmethod
    def load(cls, folder: Path) -> "Meta | None":
        try:
            return msgspec.convert(json.loads((folder / "meta.json").read_bytes()), cls)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError as error:
            raise BadInput(f"{folder} is not a run of this command ({error}). Give another --out.") from error
