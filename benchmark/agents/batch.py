"""Rounds of runs in one folder: what is checked first, what is kept on resuming, and what is left to do."""

import re
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from tqdm import tqdm

from benchmark.agents import credentials
from benchmark.agents.agent import Agent
from benchmark.agents.attempt import Attempt, Watcher
from benchmark.agents.briefing import Briefing
from benchmark.agents.cli_agent import CliAgent
from benchmark.agents.container import Containers
from benchmark.agents.host import Host
from benchmark.agents.meta import SETTINGS, Meta
from benchmark.agents.options import BUILTIN, Options
from benchmark.agents.places import Venue
from benchmark.faults import BadInput, PlatformFault
from benchmark.llm.endpoints import check_endpoint
from benchmark.out_folders import locked
from benchmark.text import is_address

ABANDONED = "abandoned"
MOST_ROUNDS = 100
RESUME = "Run the same command with --skip-existing to go on."


class Batch:
    def __init__(self, options: Options, suite: str, tasks: Mapping[str, Mapping[str, bytes]]) -> None:
        """`tasks` has each task's materials. Raises `BadInput` before anything is written or paid for."""
        self._options, self._suite = options, suite
        _check(options)
        briefings = [Briefing(task, materials, options) for task, materials in tasks.items()]
        for briefing in briefings:
            briefing.check()
        variant = options.variant.replace("/", "_")
        name = "_".join(filter(None, ["_runs", options.cli, options.model, options.effort, variant]))
        self.out = options.out or Path(re.sub(r"[^\w.-]+", "-", name))
        if options.run_id and len(briefings) * options.rounds > 1:
            raise BadInput("--run-id names one run. Leave it out, or give one --task and no --rounds.")
        self.rounds = [
            {self.out / (options.run_id or f"r{number}_{b.task}_{variant}_{options.cli}"): b for b in briefings}
            for number in range(1, options.rounds + 1)
        ]
        self._runs = {folder: briefing for runs in self.rounds for folder, briefing in runs.items()}
        if not options.skip_existing and (kept := len(self._runs) - len(self._left())):
            raise BadInput(
                f"{self.out} already has {kept} of these runs. Add --skip-existing to keep them, or give another --out."
            )
        self._venue: Venue = Host(options) if options.on_host else Containers(options)

    def run(self, watcher: Watcher) -> None:
        """Raises `PlatformFault` unless every run is then an attempt."""
        agent = self._agent() if self._left() else None
        with locked(self.out):
            if agent:
                self._check_settings(agent)
                self._run_all(agent, watcher)
            if left := self._left():
                raise PlatformFault(
                    f"{len(left)} of {len(self._runs)} runs failed. Run the same command with --skip-existing to try "
                    "them again, and with --keep-failed as well to count them as they are."
                )

    def summary(self) -> str:
        metas = [meta for folder in self._runs if (meta := Meta.load(folder))]
        killed = sum(meta.status == "killed" for meta in metas)
        return f"{len(metas)} run{'s' * (len(metas) != 1)}{f' ({killed} killed)' * bool(killed)}, {_figures(metas)}."

    def _left(self) -> list[Path]:
        metas = {folder: Meta.load(folder) for folder in self._runs}
        for folder, meta in metas.items():
            if meta and meta.task != self._runs[folder].task:
                raise BadInput(f"{folder} is a run of {meta.task}. Give another --run-id or --out.")
            if not meta and self._options.run_id and folder.exists():
                raise BadInput(f"{folder} is not a run of this command. Give another --run-id or --out.")
        return [folder for folder, meta in metas.items() if not (meta and meta.is_attempt(self._options.keep_failed))]

    def _agent(self) -> Agent:
        if self._options.cli != BUILTIN:
            return CliAgent(self._options, self._venue)
        # LiteLLM takes seconds to import.
        from benchmark.agents.builtin import BuiltinAgent

        return BuiltinAgent(self._options, self._venue, self.out, len(self._left()))

    def _run_all(self, agent: Agent, watcher: Watcher) -> None:
        left = self._left()
        engine = "" if self._options.engine else ". It gets no Docker engine (see --engine)"
        _say(f"{agent.name} {agent.version} with {self._options.model}, {self._venue.where}{engine}.")
        for number, folder in enumerate(left, len(self._runs) - len(left) + 1):
            self._set_aside(folder, agent)
            _say(f"[{number}/{len(self._runs)}] {folder}")
            meta = self._meta(folder, agent)
            try:
                Attempt(folder, self._runs[folder], agent, self._venue, watcher).run(meta)
            except PlatformFault as error:
                raise PlatformFault(f"{error} {RESUME}") from error
            _say(f"  {meta.status}: {_figures([meta])}. {meta.reason}".rstrip())
            # A wrong key or model would fail every other run in the same way.
            if not meta.is_attempt(self._options.keep_failed) and not meta.tool_calls:
                raise PlatformFault(f"{agent.name} did nothing: see {folder / 'logs'}. Check the model and the key.")

    def _meta(self, folder: Path, agent: Agent) -> Meta:
        options = self._options
        return Meta(
            run_id=folder.name,
            task=self._runs[folder].task,
            variant=options.variant,
            cli=options.cli,
            cli_version=agent.version,
            cli_bin=agent.program,
            model=options.model,
            preload=options.preload,
            skill=options.skill,
            frontend_port=options.port,
            backend_port=options.port + 1,
            run_dir=str(folder.resolve()),
            suite=self._suite,
            effort=options.effort,
            api_host=urlsplit(options.api_base).hostname or "",
            max_tokens=options.max_tokens,
            ran_in=self._venue.name,
            docker_engine=bool(options.engine),
            idle_seconds=options.idle or agent.idle_seconds,
            timeout_seconds=options.timeout or agent.most_seconds,
        )

    def _check_settings(self, agent: Agent) -> None:
        ours = self._meta(next(iter(self._runs)), agent)
        for file in self.out.glob("*/meta.json"):
            if (theirs := Meta.load(file.parent)) and theirs.is_attempt(self._options.keep_failed):
                for key in SETTINGS:
                    if (was := getattr(theirs, key)) != (now := getattr(ours, key)):
                        raise BadInput(
                            f"{file.parent} was run with {key} “{was}”, not “{now}”. Use the same, or another --out."
                        )

    def _set_aside(self, folder: Path, agent: Agent) -> None:
        """Packed, so that no tool takes it for a run."""
        if not folder.exists():
            return
        # A command that was killed had no chance to.
        credentials.scrub(folder, agent.secrets)
        stem = self.out / ABANDONED / f"{folder.name}-{time.time_ns()}"
        shutil.make_archive(str(stem), "gztar", self.out, folder.name)
        shutil.rmtree(folder)


def _check(options: Options) -> None:
    if not options.model.strip() or options.model.startswith("-"):
        raise BadInput("--model needs a model's name.")
    if options.run_id and (options.run_id == ABANDONED or not re.fullmatch(r"\w[\w.-]{0,99}", options.run_id)):
        raise BadInput(f"“{options.run_id}” cannot name a run's folder. Give --run-id as in 4_forum_first-try.")
    if options.rounds > MOST_ROUNDS:
        raise BadInput(f"The limit is {MOST_ROUNDS} rounds.")
    if options.preload and options.variant[:2] not in ("c1", "c3"):
        raise BadInput(f"{options.variant} has no scaffold. Leave out --preload, or use --variant c1/pick_A.")
    check_endpoint(options.api_base)
    if options.engine and not (options.engine.startswith("unix:///") or is_address(options.engine, "tcp")):
        raise BadInput(f"--engine must look like tcp://HOST:PORT or unix:///PATH, not “{options.engine}”.")
    if options.on_host and options.image:
        raise BadInput("--image is for a container. Leave out either it or --on-host.")
    if options.home and not options.home.is_dir():
        raise BadInput(f"--home names {options.home}, which is not a folder.")
    if options.home and any(path.resolve().is_relative_to(options.home.resolve()) for path in (Path.home(), Path())):
        raise BadInput("The agent can read all of --home. Make a folder that holds only its sign-in and skills.")
    if options.skill and (not options.home or options.cli == BUILTIN):
        raise BadInput("--skill needs a --cli that has skills, and a --home in which they are installed.")


def _figures(metas: list[Meta]) -> str:
    seconds = tqdm.format_interval(sum(meta.seconds or 0 for meta in metas))
    counts = [(meta.tokens.prompt, meta.tokens.output) for meta in metas]
    tokens = "tokens unknown"
    if all(None not in pair for pair in counts):
        tokens = f"{sum(pair[0] or 0 for pair in counts):,} tokens in and {sum(pair[1] or 0 for pair in counts):,} out"
    costs = [meta.cost_usd for meta in metas]
    return f"{seconds}, {tokens}, {'cost unknown' if None in costs else f'${sum(filter(None, costs)):,.2f}'}"


def _say(line: str) -> None:
    # An agent's last words must not reach the terminal as control codes.
    tqdm.write("".join(filter(str.isprintable, line)), file=sys.stderr)
