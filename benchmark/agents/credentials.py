"""Which of the operator's variables an agent gets, and keeping their values out of what it leaves."""

import mmap
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from benchmark.agents.adapters import Adapter
from benchmark.agents.options import Options
from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.llm.endpoints import endpoint_key

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
NOT_PASSED = re.compile(r"DOCKER_.*|ANCHORBOARD_.*|HOME|PATH")
# A shorter value is a stand-in such as "none", and replacing it would damage the app.
SHORTEST_SECRET = 16


def named_variables(options: Options) -> dict[str, str]:
    for name in options.env:
        if "=" in name:
            raise BadInput(f"--env takes a name alone. Export {name.partition('=')[0]}, then name it.")
        if NOT_PASSED.fullmatch(name):
            raise BadInput(f"{name} cannot be passed to an agent. See --engine and --home.")
        if name not in os.environ:
            raise BadInput(f"--env names {name}, which is not set.")
    return {name: os.environ[name] for name in options.env}


def key_of(adapter: Adapter, options: Options) -> dict[str, str]:
    """Empty for a CLI that is signed in. A sign-in that was asked for wins over a key that happens to be set."""
    # A vendor's key must not go to some other endpoint.
    if options.api_base:
        return {adapter.keys[-1]: endpoint_key() or "none"}
    if options.home and (options.home / adapter.sign_in).is_file():
        return {}
    if name := next((name for name in adapter.keys if os.environ.get(name, "").strip()), ""):
        return {name: os.environ[name].strip()}
    raise BadInput(
        f"{adapter.name} needs a key. Set {' or '.join(adapter.keys)}, or give a --home that has {adapter.sign_in}."
    )


def secrets_in(variables: Mapping[str, str], sign_in: Path | None = None) -> set[str]:
    values = {value for name, value in variables.items() if SECRET_NAME.search(name)}
    if sign_in and sign_in.is_file():
        text = sign_in.read_text(errors="replace")
        values |= {text.strip(), *re.findall(r'(?i)(?:key|token|secret)"\s*:\s*"([^"]+)"', text)}
    return {value for value in values if len(value) >= SHORTEST_SECRET}


def scrub(folder: Path, secrets: Collection[str]) -> None:
    """Agents print their environment, and paste keys into .env files."""
    for path in FileTree.of_folder(folder).paths if secrets else []:
        with suppress(PermissionError):
            _overwrite(folder / path, secrets)


def _overwrite(file: Path, secrets: Collection[str]) -> None:
    """The stand-in has the secret's length."""
    if not file.stat().st_size:
        return
    with file.open("rb") as reading, mmap.mmap(reading.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = [match.span() for secret in secrets for match in re.finditer(re.escape(os.fsencode(secret)), data)]
    if found:
        file.chmod(file.stat().st_mode | 0o200)
        with file.open("r+b") as writing:
            for start, end in found:
                writing.seek(start)
                writing.write(b"REDACTED".ljust(end - start, b"_"))
