"""Where the demo's tasks and faithful apps are kept, and how an app is changed."""

from dataclasses import dataclass
from pathlib import Path

TASKS_DIR = Path(__file__).parent / "tasks"
APPS_DIR = Path(__file__).parent / "apps"

TRAIL_GUIDE = "101_trail-guide"
OBSERVATORY = "102_observatory"

# An app's files in the order in which they are written.
FILES = {
    TRAIL_GUIDE: ("styles.css", "index.html", "trails.html", "report.html", "site.js", "README.md"),
    OBSERVATORY: ("dist/index.html", "dist/app.css", "dist/art.js", "dist/views.js", "dist/app.js", "README.md"),
}


@dataclass(frozen=True)
class Edit:
    path: str
    old: str
    new: str
    # What the agent says as it makes the edit. Without a remark, the edit is part of the file's first draft.
    remark: str = ""

    def apply(self, files: dict[str, str]) -> dict[str, str]:
        if (count := files[self.path].count(self.old)) != 1:
            raise ValueError(f"{self.path} holds {self.old!r} {count} times; an edit needs it exactly once")
        return files | {self.path: files[self.path].replace(self.old, self.new)}

    def reversed(self) -> "Edit":
        return Edit(self.path, self.new, self.old)


def read_app(task: str) -> dict[str, str]:
    return {path: (APPS_DIR / task / path).read_text(encoding="utf-8") for path in FILES[task]}


def read_description(task: str) -> str:
    return (TASKS_DIR / task / "description.md").read_text(encoding="utf-8")
