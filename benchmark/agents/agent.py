"""What a run asks of an agent."""

from typing import Protocol

from benchmark.agents.adapters import Job
from benchmark.agents.log import EventLog
from benchmark.agents.places import Place


class AgentFailed(Exception):
    """The agent crashed or lost its model, so what it left is not its attempt."""


class AgentStopped(Exception):
    """The agent reached a limit. What it left is its attempt."""


class Agent(Protocol):
    name: str
    version: str
    program: str
    log_name: str
    idle_seconds: float | None
    most_seconds: float
    # What its commands get from the operator's environment.
    variables: dict[str, str]
    secrets: set[str]

    def work(self, job: Job, place: Place, log: EventLog) -> None:
        """Returns when the agent is done. It runs on a thread, and ends soon after its log and place are closed."""
