"""Whose fault a failure in the engine is. One that nothing pins on the app is ours, and so never a score."""

import re

from benchmark.faults import AppFault, PlatformFault

TAIL_LINES = 30
TAIL_CHARACTERS = 3000

# An app can print these too. It gains an error that keeps it off the board, in place of a 0.
FULL_DISK = re.compile(r"(?i)no space left on device|disk quota exceeded|don't have enough free space")
# For builds and services. Left alone, npm retries in silence for longer than a build may take.
NPM_SETTINGS = {"NPM_CONFIG_LOGLEVEL": "http", "NPM_CONFIG_UPDATE_NOTIFIER": "false"}
# As npm, pnpm, Yarn, pip, apt, apk, curl and Go put it. An app that cannot find its own back end says it otherwise.
NO_REGISTRY = re.compile(
    r"npm (ERR!|error) (network|code E(AI_AGAIN|CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|429|5\d\d))"
    r"|fetch GET \S+ attempt \d+ failed|Exit handler never called"
    r"|ERR_PNPM_(META_FETCH_FAIL|FETCH_(429|5\d\d))|Will retry in \d|trouble with your network connection"
    r"|connection broken by|ReadTimeoutError|too many 5\d\d error responses"
    r"|Temporary failure resolving|Failed to fetch \S+ +(Could not|Unable to|Connection|5\d\d)"
    r"|temporary error \(try again later\)|DNS: transient error|Could not resolve host: \S+\.|dial tcp: lookup \S+\."
)
# What the engine and Compose say of a project that could start nowhere.
BROKEN_PROJECT = re.compile(
    r"(?i)returned a non-zero code|(COPY|ADD) failed|no source files|when using (COPY|ADD)|parse error"
    r"|failed to process|cannot mkdir|invalid containerPort|unable to convert uid|unable to find (user|group)"
    r"|no image was generated|no command specified|exec: .*(not found|no such file|permission denied|is a directory)"
    r"|chdir to cwd|working directory .* is invalid|dependency failed|didn't complete successfully|has no healthcheck"
    r"|undefined service|dependency cycle|invalid compose project|validating |invalid duration|missing unit in duration"
    r"|duplicate mount point|cannot overwrite|not a directory"
)
NO_SUCH_IMAGE = re.compile(
    r"(?i)manifest unknown|manifest for .* not found|: not found|no matching manifest|pull access denied"
)
_NOISE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]|npm http (cache|fetch \w+ [23]\d\d) .*\n?")


def without_noise(log: str) -> str:
    return _NOISE.sub("", log)


def tail(log: str) -> str:
    lines = [line.rstrip() for line in without_noise(log[-4 * TAIL_CHARACTERS :]).split("\n") if line.strip()]
    return "\n".join(lines[-TAIL_LINES:])[-TAIL_CHARACTERS:]


def fault(stage: str, log: str, *, is_apps: bool, fetches: bool = False) -> AppFault | PlatformFault:
    """`fetches` says that the log is of a stage that installs packages."""
    if FULL_DISK.search(log):
        return PlatformFault(f"{stage} The Docker engine's disk is full.")
    if fetches and NO_REGISTRY.search(log):
        return PlatformFault(f"{stage} A package registry could not be reached.\n{tail(log)}")
    return (AppFault if is_apps else PlatformFault)(f"{stage}\n{tail(log)}".strip())
