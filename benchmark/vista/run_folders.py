"""Finds VISTA's run folders in a zip or a folder, however they were wrapped, renamed or grouped."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, islice
from typing import Any

from benchmark.faults import BadInput
from benchmark.filetree import FileTree, join
from benchmark.plugin import EntrantName, FoundRun, RunLayout, Scored
from benchmark.sandbox.compose.files import WorkspaceFiles
from benchmark.sandbox.compose.policy import refusal
from benchmark.sandbox.compose.ports import USUAL_PORTS
from benchmark.sandbox.workspace import app_kind, site_root

DEFAULT_CONDITION = "c4"
# The runner's `cli` values, as the published leaderboard spells them.
HARNESSES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "cursor": "cursor-agent",
    "copilot": "Copilot",
    "gemini": "Gemini CLI",
    "kimi": "kimi-code",
    "agy": "Antigravity",
    "antigravity": "Antigravity",
    "builtin": "Anchorboard agent",
}
EXAMPLE = """\
r1_6_chat_c4/
  meta.json            {"task": "6_chat", "model": "…", "cli": "…"}
  logs/events.jsonl    the agent's log, for the replay
  workspace/
    README.md          its "## Pages" table gives each page's path
    docker-compose.yml or, for a front end alone, dist/index.html
r1_4_forum_c4/
  …"""

_ROUND = re.compile(r"(?:^|_)(?:r|round_?)(\d{1,3})(?=_|$)")
_CONDITION = re.compile(r"(?:^|_)(c\d)(?=_|$)")
_RUNNER_NAME = re.compile(r"(?:\d{8}_\d{6}|r\d+)_(.+?)_c\d(?:_.*)?", re.IGNORECASE)
_CODEX_SET = re.compile(
    r"_runs_(?:(?P<model>\d\.\d+(?:-(?!high|medium)[a-z]+)?)|codex_(?P<nickname>luna|terra|sol))"
    r"(?:-high|-medium)?[_-](?P<version>\d{3}(?:\.\d+)?)"
)
_LOG = re.compile(r".*\.(jsonl|ndjson|json|txt|log)(\.(zstd?|gz))?", re.IGNORECASE)
_NOT_A_LOG = re.compile(r"(meta|summary|anchors|eval_result|edits|package(-lock)?)\.jsonl?|.*stderr.*", re.IGNORECASE)
_MOST_LOGS = 8
_DEEPEST_RUN = 12
_FOLDERS_PER_RUN = 25


def layout(read_result: Callable[[bytes, str, bytes], Scored]) -> RunLayout:
    return RunLayout(
        find_runs,
        read_result,
        expected_run="a folder with the app in workspace/ and the task in its name or its meta.json",
        expected_app="a Compose file at the workspace's top, or a static site's index.html there or in dist/ or build/",
        example=EXAMPLE,
        answer_key=r"_human_interaction_annotation|anchors(?:\.raw|\.cleaned)?\.json",
        sites=_sites,
    )


def _sites(file_names: Iterable[str]) -> dict[str, str]:
    names = list(file_names)
    return {"app": root} if app_kind(names) == "static" and (root := site_root(names)) else {}


def stated_ports(meta: Mapping[str, Any], place: str) -> tuple[int, ...]:
    """The front end's and the back end's; none if a run's meta.json names neither."""
    given = [meta.get(key) for key in ("frontend_port", "backend_port")]
    ports = [str(port or usual).strip() for port, usual in zip(given, USUAL_PORTS, strict=True)]
    if not all(re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 1 << 16 for port in ports):
        raise BadInput(f"{place} has a frontend_port or backend_port that is not a port number.")
    return tuple(map(int, ports)) if any(given) else ()


def find_runs(tree: FileTree, task_names: Collection[str], most: int | None = None) -> list[FoundRun]:
    """The search ends once it has found more than `most`."""
    finder = _Finder(tree, task_names, math.inf if most is None else max(most * _FOLDERS_PER_RUN, 1000))
    return _number_rounds(list(islice(finder.search(""), None if most is None else most + 1)), finder)


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _named(names: list[str], wanted: str) -> str:
    return next((name for name in names if name.lower() == wanted), "")


class _Finder:
    def __init__(self, tree: FileTree, task_names: Collection[str], most_folders: float) -> None:
        self._most_folders = most_folders
        self._searched = 0
        self.tree = tree
        self.tasks = {f"_{_words(name)}_": name for name in sorted(task_names, key=len, reverse=True)}

    def task_in(self, name: str) -> str:
        words = f"_{_words(name)}_"
        return next((task for key, task in self.tasks.items() if key in words), "")

    def names_outwards(self, folder: str) -> list[str]:
        return [*reversed(folder.split("/") if folder else []), self.tree.name]

    def search(self, folder: str) -> Iterator[FoundRun]:
        self._searched += 1
        if self._searched > self._most_folders:
            raise BadInput(f"More than {self._most_folders:,} folders belong to no run. Zip the run folders alone.")
        folders, files = self.tree.children(folder)
        meta = self._read_meta(folder, files)
        own_name = self.names_outwards(folder)[0]
        is_named = bool(self.task_in(own_name) or _RUNNER_NAME.fullmatch(own_name))
        has_workspace = bool(_named(folders, "workspace"))
        is_run = meta or (is_named and (has_workspace or app_kind(files)))
        # An app's own folders may be called anything, so the search stops at an app's top.
        if is_run or ((is_named or _ROUND.search(_words(own_name))) and self._is_bare_app(folder, folders)):
            yield self._describe(folder, meta)
            return
        holds_runs = False
        for name in folders if folder.count("/") < _DEEPEST_RUN else []:
            for run in self.search(join(folder, name)):
                holds_runs = True
                yield run
        if not holds_runs and (is_named or has_workspace):
            yield self._describe(folder, meta)

    def _is_bare_app(self, folder: str, folders: list[str]) -> bool:
        """An app with no run folder around it, and not a folder of runs that each have a dist/."""
        if any(self.task_in(name) or _ROUND.search(_words(name)) for name in folders):
            return False
        near = [path for path in self.tree.under(folder) if path.count("/") <= 2]
        metas = (path.split("/") for path in near if path.count("/") == 1 and path.lower().endswith("/meta.json"))
        return bool(app_kind(near)) and not any(self._read_meta(join(folder, inner), [name]) for inner, name in metas)

    def _read_meta(self, folder: str, files: list[str]) -> dict[str, Any]:
        """Empty unless the folder has a meta.json that is a run's, not an app's own."""
        if not (name := _named(files, "meta.json")):
            return {}
        path = join(folder, name)
        try:
            meta = json.loads(self.tree.read(path))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not valid JSON: {error}.") from error
        fields = {key.lower(): value for key, value in meta.items()} if isinstance(meta, dict) else {}
        return fields if fields.get("task") or (fields.get("model") and self.task_in(folder or self.tree.name)) else {}

    def _describe(self, folder: str, meta: dict[str, Any]) -> FoundRun:
        def stated(key: str) -> str:
            return " ".join(str(meta.get(key) or "").encode(errors="replace").decode().replace("\0", "").split())

        folders, files = self.tree.children(folder)
        names = self.names_outwards(folder)
        workspace = join(folder, _named(folders, "workspace"))
        logs_folder = join(folder, _named(folders, "logs"))
        beside = [join(folder, name) for name in files]
        if logs_folder != folder:
            beside = [join(logs_folder, name) for name in self.tree.children(logs_folder)[1]] + beside
        kind = app_kind(self.tree.under(workspace))
        conditions = (_CONDITION.search(_words(name)) for name in [stated("variant"), *names])
        version = re.search(r"\d[\w.+-]*", stated("cli_version"))
        harness = HARNESSES.get(stated("cli").lower(), stated("cli"))
        entrant = EntrantName(stated("model"), harness, version[0] if version else "", stated("effort"))
        return FoundRun(
            folder=folder,
            task=self._task(stated("task"), names),
            condition=next((found[1] for found in conditions if found), DEFAULT_CONDITION),
            round=1,
            workspace=workspace,
            logs=_likely_logs(beside),
            result=next((path for path in beside if path.lower().rpartition("/")[2] == "eval_result.json"), ""),
            entrant=entrant if meta else _entrant_of_set(names),
            front_end_only=kind == "static",
            has_app=kind is not None,
            obstacle=refusal(WorkspaceFiles(self.tree, workspace)) if kind == "compose" else "",
            needs_engine=kind == "compose",
            app_ports=stated_ports(meta, join(folder, "meta.json")) if kind == "compose" else (),
            labels=tuple(_labels(meta)),
        )

    def _task(self, stated: str, names: list[str]) -> str:
        if stated:
            return self.tasks.get(f"_{_words(stated)}_", stated)
        for name in names:
            if task := self.task_in(name):
                return task
            if unknown := _RUNNER_NAME.fullmatch(name):
                return unknown[1]
        return ""


def _labels(meta: dict[str, Any]) -> Iterator[str]:
    if meta.get("docker_engine") is False:
        yield "no Docker engine"
    for key, label in (("preload", "preloaded scaffold"), ("skill", "skills")):
        if str(meta.get(key)).lower() in ("1", "true"):
            yield label


def _entrant_of_set(names: list[str]) -> EntrantName:
    """What the name of a published set says, for the harnesses whose logs do not name their model."""
    for name in names:
        effort = re.search(r"[_-](high|medium)(?:_|$)", name)
        level = effort[1].title() if effort else ""
        if codex := _CODEX_SET.match(name):
            model = f"gpt-{codex['model'] or '5.6-' + codex['nickname']}"
            return EntrantName(model, HARNESSES["codex"], f"0.{codex['version']}", level)
        if kimi := re.match(r"_runs_kimi_(k\d[\d.]*)", name):
            return EntrantName(f"kimi-{kimi[1]}", HARNESSES["kimi"], effort=level)
    return EntrantName()


def _likely_logs(paths: list[str]) -> tuple[str, ...]:
    names = {path: path.rpartition("/")[2].lower() for path in paths}
    logs = [path for path, name in names.items() if _LOG.fullmatch(name) and not _NOT_A_LOG.fullmatch(name)]
    return tuple(sorted(logs, key=lambda path: ".jsonl" not in names[path])[:_MOST_LOGS])


def _number_rounds(runs: list[FoundRun], finder: _Finder) -> list[FoundRun]:
    """Runs that lie together share a round: the one that their names give, else the first with room for them all."""
    batches: dict[tuple[int, str, str, int], list[FoundRun]] = defaultdict(list)
    repeats: dict[tuple[int, str, str, str], Iterator[int]] = defaultdict(count)
    for run in sorted(runs, key=lambda run: run.folder):
        stated = (_ROUND.search(_words(name)) for name in finder.names_outwards(run.folder))
        number = next((int(found[1]) for found in stated if found), 0)
        parent = run.folder.rpartition("/")[0]
        repeat = next(repeats[number, run.condition, parent, run.task])
        batches[number, run.condition, parent, repeat].append(run)

    taken: dict[tuple[str, str], set[int]] = defaultdict(set)
    numbered = []
    for (number, *_), batch in sorted(batches.items(), key=lambda item: not item[0][0]):
        rounds = [taken[run.condition, run.task] for run in batch]
        free = next(n for n in count(number or 1) if not any(n in used for used in rounds))
        for used in rounds:
            used.add(free)
        numbered += [replace(run, round=free) for run in batch]
    return sorted(numbered, key=lambda run: (run.condition, run.round, run.folder))
