"""The container image in which agents work, built on first use."""

import hashlib
import re
import subprocess
import sys

from benchmark.agents.adapters import Adapter
from benchmark.agents.docker_cli import docker
from benchmark.faults import BadInput

# What VISTA's prompts count on: Node.js, Python, curl, and the clients of Docker and Compose.
TOOLS = """\
FROM node:22-trixie-slim
RUN apt-get update \\
 && apt-get install --yes --no-install-recommends build-essential ca-certificates curl docker-buildx docker-cli \\
    docker-compose git jq procps python-is-python3 python3-pil python3-pip python3-venv ripgrep unzip \\
 && rm -rf /var/lib/apt/lists/*
ENV PIP_BREAK_SYSTEM_PACKAGES=1 PATH=/root/.local/bin:$PATH
"""


def dockerfile(adapter: Adapter | None, version: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", version):
        raise BadInput(f"“{version}” is not a version. Give --cli-version as in 2.1.152.")
    if adapter is None:
        return TOOLS
    # The check keeps an installer that failed inside a pipe from leaving an image behind.
    return f"{TOOLS}ARG VERSION={version}\nRUN {adapter.install}\nRUN {adapter.program} --version\n"


def ensure_image(cli: str, adapter: Adapter | None, version: str) -> str:
    """With no version, the latest is looked up once: every later run has the same CLI, until the image is removed."""
    recipe = dockerfile(adapter, version or "latest").encode()
    tag = f"anchorboard-agent-{cli}:{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not docker("image", "ls", "--quiet", tag):
        print(f"Building {tag}. That takes a few minutes, once.", file=sys.stderr, flush=True)
        # Descriptor 2 is standard error: standard output is for results.
        if subprocess.run(["docker", "build", "--tag", tag, "-"], input=recipe, stdout=2).returncode:
            raise BadInput(
                "The agent's image could not be built: the cause is above. Check the network and --cli-version, "
                "or give an --image of your own."
            )
    return tag
