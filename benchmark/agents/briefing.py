"""What an agent is given: a task's inputs, the dataset's system prompt, and the facts of this run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchmark.agents.container import HOST_NAME
from benchmark.agents.options import Options
from benchmark.agents.places import Place
from benchmark.faults import BadInput
from benchmark.text import decode_text
from benchmark.vista.materials import ANCHORS, VARIANTS, prompt_file

NAMED_PAGE = re.compile(r"(?<=`)pages/[^`*<]+\.(?:png|json)(?=`)")
REMEDY = "`anchorboard ingest` a copy of the dataset that has it."


@dataclass(frozen=True)
class Briefing:
    task: str
    # As `find_materials` names them.
    materials: Mapping[str, bytes]
    options: Options

    def check(self) -> None:
        variant = self.options.variant
        if not self._files("inputs/description.md"):
            offered = [name for name in VARIANTS if f"{name}/inputs/description.md" in self.materials]
            others = f"Choose one of {', '.join(offered)}, or " if offered else ""
            raise BadInput(f"{self.task} has no description for {variant}. {others}{REMEDY}")
        needed = [prompt_file(variant, self.options.preload)]
        needed += [f"inputs/{name}" for name in NAMED_PAGE.findall(self.description)]
        if missing := [name for name in needed if f"{variant}/{name}" not in self.materials]:
            raise BadInput(f"{self.task} lacks {missing[0].removeprefix('inputs/')} for {variant}. {REMEDY}")
        if self.options.preload and not self._files("workspace/"):
            raise BadInput(f"{variant}/{self.task} has no workspace/ to preload. Leave out --preload, or {REMEDY}")

    @property
    def description(self) -> str:
        return self._text("inputs/description.md")

    def lay_out(self, folder: Path) -> None:
        (folder / "workspace").mkdir()
        for name in self._files("inputs/") + (self._files("workspace/") if self.options.preload else []):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.materials[f"{self.options.variant}/{name}"])

    def leave_anchors(self, folder: Path) -> None:
        """Where VISTA's scorer looks for them. Only once the agent is gone."""
        if ANCHORS in self.materials:
            (folder / ANCHORS).write_bytes(self.materials[ANCHORS])

    def system_prompt(self, place: Place, project: str) -> str:
        options = self.options
        facts = [
            f"Work in `{place.workspace}`, your current folder. Only what is there at the end is evaluated.",
            f"The task's files are in `{place.inputs}`. That is what `inputs/` means above. Do not change them.",
            f"Publish the front end on host port {options.port} and the back end on {options.port + 1}, "
            "whatever the description says. Publish no other port.",
            f"The app will be opened at `http://localhost:{options.port}`, so the back end's CORS must allow that.",
            f"The Compose project is `{project}`. COMPOSE_PROJECT_NAME, FRONTEND_PORT and BACKEND_PORT are set.",
            "A Compose file must need nothing but `docker compose up --build`, and set no `container_name`.",
            _engine_fact(options),
            *(["Use the skills that are installed for you wherever they help."] if options.skill else []),
        ]
        listed = "".join(f"- {fact}\n" for fact in facts)
        return f"{self._text(prompt_file(options.variant, options.preload)).rstrip()}\n\n## This run\n\n{listed}"

    def _files(self, start: str) -> list[str]:
        prefix = f"{self.options.variant}/"
        return [name.removeprefix(prefix) for name in self.materials if name.startswith(prefix + start)]

    def _text(self, name: str) -> str:
        return decode_text(self.materials[f"{self.options.variant}/{name}"]).replace("\r\n", "\n").replace("\0", "")


def _engine_fact(options: Options) -> str:
    if not options.engine:
        return (
            "There is no Docker engine here, and you cannot start one. Write any Compose file and Dockerfiles with "
            "care, and check the app by building and running its parts directly."
        )
    host = urlsplit(options.engine).hostname or ("localhost" if options.on_host else HOST_NAME)
    return (
        f"`docker` and `docker compose` reach an engine through DOCKER_HOST. Published ports answer at `{host}`: "
        "use that name for your own checks only. Do not bind-mount your files; copy them into the images."
    )
