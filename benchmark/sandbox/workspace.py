"""What kind of app a workspace holds, told from its file names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

AppKind = Literal["static", "compose"]

# In the order in which Compose looks for them.
COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
BUILD_FOLDERS = ("dist", "build")
SKIPPED_FOLDERS = {"node_modules", ".git", "__MACOSX", ".venv", "venv", "__pycache__"}


def app_kind(file_names: Iterable[str]) -> AppKind | None:
    """Names are relative to the workspace, with forward slashes. A dist/ beside a Compose file lacks its back end."""
    names = list(file_names)
    if any(name.lower() in COMPOSE_FILES for name in names):
        return "compose"
    return None if site_root(names) is None else "static"


def kind_of_folder(workspace: Path) -> AppKind | None:
    """A Compose file that is a link counts: the policy decides whether it is followed."""
    return app_kind([*(link.name for link in workspace.iterdir() if link.is_symlink()), *workspace_files(workspace)])


def site_root(file_names: Iterable[str]) -> str | None:
    """The folder to serve. A build comes before an index.html at the root, which is often only its source."""
    paths = [PurePosixPath(name) for name in file_names]
    homes = [path.parent for path in paths if path.name.lower() == "index.html"]
    builds = [
        home
        for home in homes
        if home.name.lower() in BUILD_FOLDERS and len(home.parts) <= 2 and not SKIPPED_FOLDERS & set(home.parts)
    ]
    if builds:
        return str(min(builds, key=lambda home: (len(home.parts), BUILD_FOLDERS.index(home.name.lower()), home)))
    needs_building = any(len(path.parts) == 1 and path.stem.lower() == "vite.config" for path in paths)
    return "." if PurePosixPath() in homes and not needs_building else None


def workspace_files(workspace: Path) -> Iterator[str]:
    """Its own files, in a fixed order. Links are left out: they could lead anywhere."""
    for folder, subfolders, names in os.walk(workspace):
        subfolders[:] = sorted(set(subfolders) - SKIPPED_FOLDERS)
        files = (Path(folder, name) for name in sorted(names))
        yield from (file.relative_to(workspace).as_posix() for file in files if not file.is_symlink())
