"""Finds FronTalk's output folders in a zip or a folder, and says where each dialogue's files lie."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from benchmark.filetree import FileTree, join
from benchmark.frontalk.conversation import drawing_file, site_folder

# A folder of sites with no turn's name on it holds final sites.
LAST_TURN = 9
_TURN = re.compile(r"(?:(.*?)/)??(t\.(\d\d?))/([^/]+)(/.*)?", re.IGNORECASE)
_BARE_SITE = re.compile(r"(?:(.*?)/)??([^/]+\.html)/index\.html", re.IGNORECASE)
_RESULTS = re.compile(r"(evaluation|usability_comparison)_results\.(.+)\.jsonl", re.IGNORECASE)
# What the judge and AceCoder leave inside a site's folder.
_TRACES = re.compile(r"(evaluation|usability_compare)_tmpdir/|reflect\.json\Z", re.IGNORECASE)
_UNPACKED_HOME = re.compile(r"t\.(\d+)/index\.html", re.IGNORECASE)


@dataclass(frozen=True)
class ResultFile:
    path: str
    turn: int
    judge: str
    is_usability: bool


@dataclass
class OutputFolder:
    path: str
    # Each folder below a turn's, by its name in lower case and then by turn. Some are backups, not dialogues.
    sites: dict[str, dict[int, str]] = field(default_factory=dict)
    results: list[ResultFile] = field(default_factory=list)
    # What lies directly in it, by its name in lower case.
    entries: dict[str, str] = field(default_factory=dict)

    @property
    def site_turns(self) -> list[int]:
        return sorted({turn for turns in self.sites.values() for turn in turns})

    def add_result(self, path: str, turn: int) -> None:
        if found := _RESULTS.fullmatch(path.rpartition("/")[2]):
            judge = found[2].replace("__", "/")
            self.results.append(ResultFile(path, turn, judge, found[1].lower() != "evaluation"))


_known: WeakKeyDictionary[FileTree, dict[str, OutputFolder]] = WeakKeyDictionary()


def output_folders(tree: FileTree) -> dict[str, OutputFolder]:
    """Whatever has the shape of one, by path. A hundred runs share each, so the tree is searched once."""
    if tree not in _known:
        _known[tree] = _with_turns(tree) or _without_turns(tree)
        for folder in _known[tree].values():
            names = {path.partition("/")[0] for path in tree.under(folder.path)}
            folder.entries = {name.lower(): join(folder.path, name) for name in sorted(names)}
    return _known[tree]


def own_files(tree: FileTree, workspace: str, task: str) -> dict[str, str]:
    folder = output_folders(tree)[workspace]
    files = {
        f"{site_folder(turn)}/{name}": f"{site}/{name}"
        for turn, site in folder.sites.get(task.lower(), {}).items()
        for name in tree.under(site)
        if not _TRACES.match(name)
    }
    drawings = join(folder.entries.get("draw", join(workspace, "draw")), task)
    for name in tree.under(drawings):
        if found := re.fullmatch(r"(\d\d?)\.png", name, re.IGNORECASE):
            files[drawing_file(int(found[1]))] = f"{drawings}/{name}"
    return files


def sites_among(names: Iterable[str]) -> dict[str, str]:
    """Given a run's own files: the folder of each turn that has a home page."""
    turns = sorted({int(found[1]) for found in map(_UNPACKED_HOME.fullmatch, names) if found})
    return {str(turn): site_folder(turn) for turn in turns}


def _with_turns(tree: FileTree) -> dict[str, OutputFolder]:
    folders: dict[str, OutputFolder] = {}
    for path in tree.paths:
        if found := _TURN.fullmatch(path):
            top, turn = found[1] or "", int(found[3])
            folder = folders.get(top) or folders.setdefault(top, OutputFolder(top))
            if found[5]:
                folder.sites.setdefault(found[4].lower(), {})[turn] = path[: found.start(5)]
            else:
                folder.add_result(path, turn)
    return folders


def _without_turns(tree: FileTree) -> dict[str, OutputFolder]:
    folders: dict[str, OutputFolder] = {}
    for path in tree.paths:
        if found := _BARE_SITE.fullmatch(path):
            top = found[1] or ""
            folders.setdefault(top, OutputFolder(top)).sites[found[2].lower()] = {LAST_TURN: path[: found.end(2)]}
        elif _RESULTS.fullmatch(path.rpartition("/")[2]):
            top = path.rpartition("/")[0]
            folders.setdefault(top, OutputFolder(top)).add_result(path, LAST_TURN)
    return folders
