"""One run: an agent's attempt at one task, watched from start to end and kept as one of VISTA's run folders."""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from benchmark.agents import credentials, disposable
from benchmark.agents.adapters import Job
from benchmark.agents.agent import Agent, AgentFailed, AgentStopped
from benchmark.agents.briefing import Briefing
from benchmark.agents.log import EventLog
from benchmark.agents.meta import Meta, Status
from benchmark.agents.places import Place, Venue
from benchmark.faults import PlatformFault
from replays.formats import LogError, totals_of
from replays.formats.steps import Totals

LOOK_SECONDS = 0.25
LARGEST_LOG = 256 << 20
TIME_FORMAT = "%Y%m%d_%H%M%S"


class Watcher(Protocol):
    """Is told of a run as it goes, on the calling thread."""

    def begin(self, meta: Meta, log: EventLog, secrets: set[str]) -> None: ...

    def look(self) -> None:
        """Several times a second."""

    def end(self) -> None: ...

    def cost_of(self, totals: Totals) -> float | None: ...


@dataclass(frozen=True)
class Attempt:
    folder: Path
    briefing: Briefing
    agent: Agent
    venue: Venue
    watcher: Watcher

    def run(self, meta: Meta) -> None:
        """Completes `meta` and saves it, however the run ends. Ctrl-C and faults of ours are raised afterwards."""
        folder, options = self.folder, self.briefing.options
        unique = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:6]
        meta.compose_project = f"{re.sub(r'[^a-z0-9]+', '-', folder.name.lower())}-{unique}"
        meta.started_at = datetime.now().astimezone().strftime(TIME_FORMAT)
        meta.save(folder)
        (folder / "logs").mkdir()
        self.briefing.lay_out(folder)
        log = EventLog(folder / "logs" / self.agent.log_name)
        self.watcher.begin(meta, log, self.agent.secrets)
        variables = {
            **self.agent.variables,
            "COMPOSE_PROJECT_NAME": meta.compose_project,
            "FRONTEND_PORT": str(meta.frontend_port),
            "BACKEND_PORT": str(meta.backend_port),
        }
        status: Status = "interrupted"
        reason = "The command was stopped."
        try:
            self._clear_engine(meta)
            with self.venue.open(folder, options.home, variables) as place:
                try:
                    ending = self._watch(place, log, meta)
                finally:
                    log.close()
            # Not before the workspace is safely out.
            status, reason = ending
        except PlatformFault as error:
            reason = str(error)
            raise
        finally:
            self._conclude(meta, log, status, reason)
            with suppress(PlatformFault):
                self._clear_engine(meta)

    def _clear_engine(self, meta: Meta) -> None:
        if engine := self.briefing.options.engine:
            disposable.clear(engine, meta.compose_project)

    def _watch(self, place: Place, log: EventLog, meta: Meta) -> tuple[Status, str]:
        options = self.briefing.options
        prompt = self.briefing.system_prompt(place, meta.compose_project)
        (self.folder / "agent_system_prompt.md").write_text(prompt, "utf-8")
        job = Job(
            options.model,
            prompt,
            self.briefing.description,
            place.workspace,
            place.inputs,
            meta.timeout_seconds,
            options.effort,
            options.api_base,
        )
        log.start()
        working = _on_a_thread(lambda: self.agent.work(job, place, log))
        while not wait([working], LOOK_SECONDS).done:
            if log.seconds > meta.timeout_seconds:
                return "killed", f"Killed at the limit of {meta.timeout_seconds:g} s."
            if meta.idle_seconds and log.silent_seconds > meta.idle_seconds:
                return "killed", f"Killed after {meta.idle_seconds:g} s without output."
            if log.size > LARGEST_LOG:
                return "killed", f"Killed: its log passed {LARGEST_LOG >> 20} MB."
            self.watcher.look()
        try:
            working.result()
        except AgentStopped as error:
            return "killed", str(error)
        except (AgentFailed, OSError) as error:
            return "failed", str(error)
        return "finished", ""

    def _conclude(self, meta: Meta, log: EventLog, status: Status, reason: str) -> None:
        log.close()
        totals = _totals(log.path)
        # A plain-text log has no ending to lack.
        if status == "finished" and totals.outcome not in ("success", None):
            status, reason = "failed", f"{self.agent.name} stopped without reporting success."
        if status == "finished" and totals.tool_calls == 0:
            status, reason = "failed", "The model called no tool. It may not support any."
        for secret in self.agent.secrets:
            reason = reason.replace(secret, "REDACTED")
        if status != "finished":
            log.overrule("failed" if status == "failed" else "aborted", reason)
        credentials.scrub(self.folder, self.agent.secrets)
        self.briefing.leave_anchors(self.folder)
        totals.model = totals.model or meta.model
        meta.status, meta.reason = status, reason
        meta.ended_at = datetime.now().astimezone().strftime(TIME_FORMAT)
        meta.seconds, meta.tool_calls = round(log.seconds, 1), totals.tool_calls
        meta.tokens, meta.cost_usd = totals.tokens, self.watcher.cost_of(totals)
        meta.save(self.folder)
        self.watcher.end()


def _on_a_thread(work: Callable[[], None]) -> Future[None]:
    """An executor's thread would hold up the exit for as long as a model takes to answer."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return future


def _totals(log: Path) -> Totals:
    try:
        with log.open("rb") as file:
            return totals_of(file, log.name)
    except LogError:
        return Totals("", "", outcome="incomplete")
