"""Rewrites a Dockerfile from an allow-list, one instruction to a line, so that the engine reads what we read.

The engine itself fetches images and ADD's addresses, from outside the firewall. And only its classic builder can be
given limits and a network, so BuildKit's common additions are put in classic words.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from benchmark.faults import AppFault
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.images import full_name
from benchmark.sandbox.compose.project import Refused, Stage
from benchmark.sandbox.compose.variables import interpolate

KEPT = {"ARG", "CMD", "ENTRYPOINT", "ENV", "EXPOSE", "HEALTHCHECK", "SHELL", "STOPSIGNAL", "USER", "VOLUME", "WORKDIR"}
# Labels are how we know our own layers.
DROPPED = {"LABEL", "MAINTAINER"}
# Every file is sent as executable, which is what --chmod is used for.
DROPPED_FLAGS = {"link", "chmod"}
MOST_INSTRUCTIONS = 500
# A stage of ours, to copy an empty folder from.
EMPTY = Stage("scratch", "empty", ("WORKDIR /empty",))

_FLAG = re.compile(r"--([a-z-]+)(?:=(\S*))?\s+")
_PLAIN_PATHS = re.compile(r"[\w\s./*?@+,\"\[\]-]+")
_OWNER = re.compile(r"[\w:${}.-]+", re.ASCII)
_HERE_DOCUMENT = re.compile(r"""(?:^|\s)\d?<<-?(["']?)([A-Za-z_]\w*)\1(?=\s|$)""")
_ARGUMENT = re.compile(r"""(\w+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


@dataclass
class _Draft:
    base: str
    instructions: list[str] = field(default_factory=list)
    # Images and earlier stages.
    needs: set[str] = field(default_factory=set)
    user: str = ""
    folder: str = ""


class Dockerfile:
    def __init__(self, text: str, context: str, arguments: Mapping[str, str], files: WorkspaceFiles) -> None:
        self.preamble: list[str] = []
        self._files = files
        self._context = context
        self._given = arguments
        self._variables: dict[str, str] = {}
        self._drafts: dict[str, _Draft] = {}
        # Our name for a stage, by its number and by the author's name for it.
        self._stages: dict[str, str] = {}
        if re.search(r"(?im)^#\s*escape\s*=\s*`", text):
            raise Refused("the escape directive is not supported")
        for count, (keyword, rest, script) in enumerate(_instructions(text)):
            if count == MOST_INSTRUCTIONS:
                raise Refused(f"it has more than {MOST_INSTRUCTIONS} instructions")
            self._read(keyword, rest, script)
        if not self._drafts:
            raise AppFault("it has no FROM")

    def needed_for(self, target: str) -> tuple[tuple[Stage, ...], frozenset[str]]:
        """The stages and the images. The classic builder would build unused stages too."""
        if target and target.lower() not in self._stages:
            raise AppFault(f"it has no stage “{target[:80]}”")
        needed = {self._stages[target.lower()] if target else list(self._drafts)[-1]}
        stages = []
        for name, draft in reversed(self._drafts.items()):
            if name in needed:
                needed |= draft.needs
                stages.append(Stage(draft.base, name, tuple(draft.instructions)))
        stages += [EMPTY] if EMPTY.name in needed else []
        return tuple(reversed(stages)), frozenset(needed - {*self._drafts, EMPTY.name, "scratch"})

    def _read(self, keyword: str, rest: str, script: list[str]) -> None:
        if keyword == "FROM":
            self._begin_stage(_split_flags(rest)[1])
        elif not self._drafts:
            if keyword != "ARG":
                raise AppFault(f"{keyword[:40]} comes before FROM")
            self.preamble.append(f"ARG {rest}")
            for name, *defaults in _ARGUMENT.findall(rest):
                self._variables[name] = self._given.get(name, self._filled("".join(defaults)))
        elif keyword in KEPT:
            self._keep(keyword, rest)
        elif keyword == "RUN":
            self._run(*_split_flags(rest), script)
        elif keyword in ("COPY", "ADD") and not script:
            self._copy(keyword, *_split_flags(rest))
        elif keyword in ("COPY", "ADD", "ONBUILD"):
            raise Refused(f"{keyword}{' from a here-document' if script else ''} is not supported")
        elif keyword not in DROPPED:
            raise AppFault(f"{keyword[:40]} is not an instruction")

    @property
    def _current(self) -> _Draft:
        return next(reversed(self._drafts.values()))

    def _filled(self, text: str) -> str:
        return interpolate(text, self._variables, self._files)

    def _source(self, written: str) -> str:
        source = self._filled(written).strip("\"'")
        return source if source == "scratch" else self._stages.get(source.lower()) or full_name(source)

    def _begin_stage(self, rest: str) -> None:
        if not (found := re.fullmatch(r"(?i)(\S+)(?:\s+as\s+(\S+))?", rest)):
            raise AppFault(f"“FROM {rest[:80]}” cannot be read")
        base, number = self._source(found[1]), str(len(self._drafts))
        parent = self._drafts.get(base, _Draft(base))
        self._drafts[f"stage{number}"] = _Draft(base, needs={base}, user=parent.user, folder=parent.folder)
        self._stages |= dict.fromkeys([number, (found[2] or number).lower()], f"stage{number}")

    def _keep(self, keyword: str, rest: str) -> None:
        stage = self._current
        if keyword == "USER":
            stage.user = _with_group(rest) if _OWNER.fullmatch(rest) and rest != "root" else ""
        elif keyword == "HEALTHCHECK":
            rest = re.sub(r"--start-interval=\S+\s", "", rest, count=1)
        elif keyword == "WORKDIR":
            stage.folder = rest
            # BuildKit gives a new working folder to the current user, and the classic builder to root.
            if stage.user and re.fullmatch(r"[\w/.${}-]+", rest):
                stage.needs.add(EMPTY.name)
                stage.instructions.append(f"COPY --from={EMPTY.name} --chown={stage.user} /empty/ {rest}/")
        stage.instructions.append(f"{keyword} {rest}")

    def _run(self, flags: list[tuple[str, str]], command: str, script: list[str]) -> None:
        for flag, value in flags:
            mount = dict(part.partition("=")[::2] for part in value.split(","))
            kind = mount.get("type", "bind") if flag == "mount" else ""
            if kind == "bind":
                source = mount.get("source") or mount.get("src") or "."
                target = mount.get("target") or mount.get("dst") or mount.get("destination") or "."
                self._copy("COPY", [("from", mount["from"])] if "from" in mount else [], json.dumps([source, target]))
            # A cache that submissions shared could be poisoned.
            elif kind not in ("cache", "tmpfs"):
                raise Refused(f"RUN --{flag}={value[:80]} is not allowed")
        if script:
            is_alone = _HERE_DOCUMENT.fullmatch(command)
            shell = script[0][2:].split() if is_alone and script[0].startswith("#!") else ["/bin/sh"]
            command = json.dumps([*shell, "-c", "\n".join(script[:-1] if is_alone else [command, *script])])
        self._current.instructions.append(f"RUN {command}")

    def _copy(self, keyword: str, flags: list[tuple[str, str]], paths: str) -> None:
        words = [keyword]
        for flag, value in flags:
            if flag == "from":
                self._current.needs.add(source := self._source(value))
                words.append(f"--from={source}")
            elif flag == "chown" and _OWNER.fullmatch(owner := value.strip("\"'")):
                words.append(f"--chown={_with_group(owner)}")
            elif flag not in DROPPED_FLAGS:
                raise Refused(f"{keyword} --{flag} is not supported")
        # Quotes, escapes and variables can all spell an address, but not without a colon, a backslash or a dollar.
        if keyword == "ADD" and not _PLAIN_PATHS.fullmatch(re.sub(r"\s[\w/.${}-]+$", "", paths)):
            raise Refused(f"“ADD {paths[:80]}” could fetch an address; use COPY, or RUN with curl")
        *sources, target = (re.findall(r'"([^"]*)"', paths) if paths.startswith("[") else paths.split()) or [""]
        # The classic builder fails on a pattern that matches nothing, and on a folder that is named without a slash.
        is_optional = sources and all("*" in source and "$" not in source for source in sources)
        if is_optional and "from" not in dict(flags) and not self._files.has_match(self._context, sources):
            return
        if not target.endswith("/") and (len(sources) > 1 or target in (".", self._current.folder)):
            paths = re.sub(r'("\s*\])?$', r"/\g<0>", paths, count=1)
        self._current.instructions.append(" ".join([*words, paths]))


def _with_group(owner: str) -> str:
    """Given a user alone, the classic builder wants a group of the same name."""
    return owner if ":" in owner or "$" in owner else f"{owner}:0"


def _split_flags(rest: str) -> tuple[list[tuple[str, str]], str]:
    flags, position = [], 0
    while found := _FLAG.match(rest, position):
        flags.append((found[1], found[2] or ""))
        position = found.end()
    if rest.startswith("--", position):
        raise Refused(f"the flag in “{rest[:80]}” cannot be read")
    return flags, rest[position:]


def _instructions(text: str) -> Iterator[tuple[str, str, list[str]]]:
    """The keyword, the rest of the line, and the lines of its here-documents with their end marks."""
    lines = iter([*text.split("\n"), ""])
    code = (line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#"))
    for line in code:
        parts = [line]
        while parts[-1].endswith("\\"):
            parts[-1:] = [parts[-1][:-1], next(code, "")]
        keyword, rest, *_ = [*"".join(parts).strip().split(None, 1), "", ""]
        if rest.endswith("\\"):
            raise AppFault("it ends in the middle of an instruction")
        script: list[str] = []
        for _, mark in _HERE_DOCUMENT.findall(rest) if keyword.upper() in ("RUN", "COPY", "ADD") else []:
            for script_line in lines:
                script.append(script_line)
                if script_line.strip() == mark:
                    break
            else:
                raise AppFault(f"the here-document {mark[:40]} never ends")
        yield keyword.upper(), rest, script
