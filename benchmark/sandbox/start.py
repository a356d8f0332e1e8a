"""The one way to bring a workspace up, whatever it holds."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.containers import serve_compose
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.static import serve_static
from benchmark.sandbox.workspace import kind_of_folder


def start_app(
    workspace: Path,
    options: DockerOptions,
    job: str = "",
    ports: Sequence[int] = (),
    announce: Callable[[str], None] = lambda _: None,
) -> AbstractContextManager[RunningApp]:
    """The app answers once this is entered, and nothing of it is left afterwards.

    `ports` are the front end's and the back end's, if the run states them. Entering and leaving can raise
    `AppFault` and `PlatformFault`; a project that the policy refuses raises `BadInput`.
    """
    if kind_of_folder(workspace) == "compose":
        return serve_compose(workspace, options, job, ports, announce)
    announce("Starting the app")
    return serve_static(workspace)
