"""How each coding CLI is installed, signed in and called. None of them knows where it runs."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """Paths are as the agent sees them."""

    model: str
    system_prompt: str
    description: str
    workspace: str
    inputs: str
    seconds: float
    effort: str = ""
    api_base: str = ""
    # The first of the adapter's keys that is set. Without one the CLI is signed in.
    key: str = ""

    @property
    def prompt(self) -> str:
        """For a CLI that takes no system prompt."""
        # Front matter would pass for a flag.
        return f"{' ' * self.system_prompt.startswith('-')}{self.system_prompt}\n\n{self.description}"


@dataclass(frozen=True)
class Call:
    arguments: list[str]
    stdin: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    # By path in the home folder.
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Adapter:
    name: str
    program: str
    call: Callable[[Job], Call]
    log: str
    # Before _BIN, _IDLE_KILL and _TIMEOUT, as in VISTA's runner.
    prefix: str
    # Any one of these variables will do, or else this file in the home folder. Another endpoint's key goes in the last.
    keys: tuple[str, ...]
    sign_in: str
    # A shell command for root on Debian, with $VERSION a version or "latest".
    install: str
    takes_effort: bool = False
    takes_api_base: bool = False
    idle_seconds: float | None = 1200
    most_seconds: float = 3 * 3600


def _flag(name: str, value: str) -> list[str]:
    return [name, value] if value else []


def _set(**variables: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if value}


def _claude(job: Job) -> Call:
    arguments = [
        *("--model", job.model, *_flag("--effort", job.effort), "--append-system-prompt", job.system_prompt),
        *("--add-dir", job.inputs, "--dangerously-skip-permissions", "--disallowed-tools", "ScheduleWakeup"),
        *("--output-format", "stream-json", "--verbose", "--print"),
    ]
    quiet = _set(CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", ANTHROPIC_BASE_URL=job.api_base)
    return Call(arguments, job.description, quiet)


def _codex(job: Job) -> Call:
    arguments = [
        *("exec", "--model", job.model, "--cd", job.workspace),
        *("--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check", "--json", "-"),
    ]
    settings: dict[str, object] = {"check_for_update_on_startup": False, "analytics.enabled": False}
    settings |= _set(model_reasoning_effort=job.effort)
    if job.api_base:
        provider = {"name": "endpoint", "base_url": job.api_base, "env_key": "CODEX_API_KEY", "wire_api": "responses"}
        settings |= {"model_provider": "endpoint"} | {f"model_providers.endpoint.{k}": v for k, v in provider.items()}
    toml = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    # `codex exec` does not read OPENAI_API_KEY.
    return Call(arguments, job.prompt, _set(CODEX_API_KEY=job.key), {".codex/config.toml": toml})


def _gemini(job: Job) -> Call:
    arguments = [
        *("--model", job.model, "--yolo", "--include-directories", job.inputs),
        *("--output-format", "stream-json", "--prompt", job.prompt),
    ]
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key" if job.key else "oauth-personal"}},
    }
    # Older versions refuse --skip-trust.
    environment = _set(GEMINI_CLI_TRUST_WORKSPACE="true", GOOGLE_GEMINI_BASE_URL=job.api_base)
    return Call(arguments, environment=environment, files={".gemini/settings.json": json.dumps(settings)})


def _cursor(job: Job) -> Call:
    arguments = ["--print", "--model", job.model, "--force", "--trust", "--workspace", job.workspace]
    return Call([*arguments, "--output-format", "stream-json", job.prompt])


def _antigravity(job: Job) -> Call:
    # Its own limit lies past ours, so that a run that is cut short is known to be.
    arguments = [
        *("--model", job.model, "--dangerously-skip-permissions", "--add-dir", job.inputs),
        *("--print-timeout", f"{job.seconds + 60:.0f}s", "--print", job.prompt),
    ]
    settings = {"enableTelemetry": False, **({"modelProvider": "gemini"} if job.key else {})}
    files = {".gemini/antigravity-cli/settings.json": json.dumps(settings)}
    return Call(arguments, environment={"AGY_CLI_DISABLE_AUTO_UPDATE": "true"}, files=files)


# By the name that VISTA's runner gives each in --cli.
ADAPTERS = {
    "claude": Adapter(
        "Claude Code",
        "claude",
        _claude,
        log="events.jsonl",
        prefix="CLAUDE",
        keys=("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
        sign_in=".claude/.credentials.json",
        install='npm install --global "@anthropic-ai/claude-code@$VERSION"',
        takes_effort=True,
        takes_api_base=True,
    ),
    "codex": Adapter(
        "Codex",
        "codex",
        _codex,
        log="codex_events.jsonl",
        prefix="CODEX",
        keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
        sign_in=".codex/auth.json",
        install='npm install --global "@openai/codex@$VERSION"',
        takes_effort=True,
        takes_api_base=True,
    ),
    "gemini": Adapter(
        "Gemini CLI",
        "gemini",
        _gemini,
        log="gemini_events.jsonl",
        prefix="GEMINI",
        keys=("GEMINI_API_KEY",),
        sign_in=".gemini/oauth_creds.json",
        install='npm install --global "@google/gemini-cli@$VERSION"',
        takes_api_base=True,
    ),
    "cursor": Adapter(
        "Cursor",
        "cursor-agent",
        _cursor,
        log="events.jsonl",
        prefix="CURSOR",
        keys=("CURSOR_API_KEY",),
        sign_in=".config/cursor/auth.json",
        install=(
            'if [ "$VERSION" = latest ]; then curl -fsS https://cursor.com/install | bash; else '
            "mkdir -p ~/.local/bin && curl -fsSL https://downloads.cursor.com/lab/$VERSION/linux/"
            "$(node -p process.arch)/agent-cli-package.tar.gz | tar -xz --strip-components=1 -C ~/.local/bin; fi"
        ),
        # VISTA's limits: this CLI can hang when its work is done.
        idle_seconds=180,
        most_seconds=45 * 60,
    ),
    "antigravity": Adapter(
        "Antigravity",
        "agy",
        _antigravity,
        log="antigravity.transcript.log",
        prefix="AGY",
        keys=("GEMINI_API_KEY",),
        sign_in=".gemini/antigravity-cli/antigravity-oauth-token",
        install="curl -fsSL https://antigravity.google/cli/install.sh | bash",
        # It can say nothing until it is done.
        idle_seconds=None,
        most_seconds=90 * 60,
    ),
}
