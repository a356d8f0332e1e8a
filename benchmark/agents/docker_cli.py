"""The `docker` program, which knows the operator's contexts and registries."""

import subprocess

from benchmark.faults import PlatformFault

ANSWER_SECONDS = 120


def docker(*arguments: str, engine: str = "") -> str:
    """What it printed. `engine` names another than the operator's own."""
    command = ["docker", *(["--host", engine] if engine else []), *arguments]
    try:
        # In a session of its own, so that Ctrl-C does not cut the clearing up short.
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=ANSWER_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PlatformFault(f"`docker {arguments[0]}` could not be run: {error}") from error
    if done.returncode:
        raise PlatformFault(f"`docker {arguments[0]}` failed: {' '.join(done.stderr.split())[-400:]}")
    return done.stdout.strip()


def engine_identity(engine: str = "") -> str:
    """Older engines on one machine share an id."""
    identity = docker("info", "--format", "{{.ID}}{{.Name}}{{.DockerRootDir}}", engine=engine)
    # Older clients exit with 0 when no engine answers.
    if not identity:
        raise PlatformFault("The engine does not answer.")
    return identity
