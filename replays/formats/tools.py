"""Harnesses give the same few tools different names. This reads a call of any of them."""

import re
from typing import Any, Literal

import msgspec

from replays.formats import shell
from replays.formats.steps import FileChange, Step, Todo
from replays.formats.values import Event, first_text, objects_of, parse_event, text_of, text_or_none

# Action: its kind of work, and its names in lower case without punctuation.
ACTIONS = {
    "shell": (
        "run",
        "bash shell shellexec runshellcommand commandexecution execcommand executebash bashcommand terminal",
    ),
    "read": ("inspect", "read view readfile readmanyfiles readimage readmediafile viewimage"),
    "search": ("inspect", "grep glob ls listdirectory listdir searchfilecontent grepsearch semsearch toolsearch"),
    "web": ("inspect", "websearch webfetch googlewebsearch fetch analyzeimage"),
    "write": ("write", "write create writefile writetofile shellwritecontenttofile"),
    "edit": ("write", "edit multiedit editfile replace strreplace filechange applypatch notebookedit insert"),
    "delete": ("write", "delete deletefile"),
    "plan": (
        "plan",
        "todowrite todolist updatetodos writetodos updateplan createplan creategoal updategoal getgoal taskcreate "
        "taskupdate tasklist enterplanmode exitplanmode think",
    ),
    "delegate": ("delegate", "agent task agentswarm subagent spawnagent delegatetoagent collabtoolcall"),
    "browse": ("run", "click hover type select goback upload press drag reload resize"),
    "look": ("inspect", "scroll viewraw compare viewanimation"),
    "verdict": ("verify", "answer"),
    "lint": ("verify", "readlints"),
}
ACTION_OF = {name: action for action, (_, names) in ACTIONS.items() for name in names.split()}
BROWSER_ACTIONS = ("browse", "look", "verdict")
# One tool whose `command` says what it does.
EDITORS = {"strreplaceeditor", "strreplacebasededittool"}
STATUSES: dict[str, Literal["active", "done", "dropped"]] = {
    "progress": "active",
    "complete": "done",
    "done": "done",
    "cancel": "dropped",
}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name[:100].lower())


def call_step(tool: str, given: Any) -> Step:
    """`given` is the call's arguments: an object, or one as JSON text."""
    parsed = parse_event(given) if isinstance(given, str) else given
    arguments: Event = parsed if isinstance(parsed, dict) else {"input": given} if given else {}
    name = _plain(tool)
    action = ACTION_OF.get(_plain(text_of(arguments.get("command"))) if name in EDITORS else name, "")
    step = Step("call", tool=tool[:100], action=action, arguments=msgspec.json.encode(arguments))
    step.work = ACTIONS[action][0] if action else "run"
    step.path = first_text(arguments, "file_path", "path", "absolute_path", "filename", "notebook_path", "dir_path")
    step.title = first_text(
        arguments, "description", "pattern", "globPattern", "query", "searchTerm", "url", "objective"
    )
    if action == "shell":
        command = arguments.get("command", arguments.get("cmd", arguments.get("keystrokes")))
        step.command = shell.unwrap(" ".join(map(str, command)) if isinstance(command, list) else text_of(command))
        # Until the result arrives, `path` is the folder in which the command starts.
        step.path = first_text(arguments, "workdir", "workingDirectory", "cwd", "dir_path", "directory")
    elif action in BROWSER_ACTIONS:
        step.title = first_text(arguments, "verdict", "text", "direction").strip()
    elif action == "delegate":
        step.text = first_text(arguments, "prompt", "prompt_template", "task", "message")
    elif action == "plan":
        step.todos = todos_of(arguments.get("todos") or arguments.get("items") or arguments.get("plan"))
    elif action == "read" and isinstance(paths := arguments.get("file_paths"), list):
        step.title = ", ".join(map(str, paths))
    elif action in ("write", "edit", "delete") and step.path:
        step.changes = _changes(action, step.path, arguments)
    return step


def _changes(action: str, path: str, arguments: Event) -> list[FileChange]:
    if action == "delete":
        return [FileChange(path, "delete")]
    if action == "write" or "content" in arguments:
        return [FileChange(path, "write", after=text_or_none(arguments.get("content", arguments.get("file_text"))))]
    changes = []
    for edit in objects_of(arguments.get("edits")) or [arguments]:
        old = first_text(edit, "old_string", "old_str", "old_content")
        new = first_text(edit, "new_string", "new_str", "new_content", "streamContent")
        if not old and "old_string" in edit:
            changes.append(FileChange(path, "write", after=new))
        elif not old:
            # An insertion at a line, or a patch: what it adds is known, and the result is not.
            changes.append(FileChange(path, "write", new=new))
        else:
            everywhere = any(edit.get(key) for key in ("replace_all", "allow_multiple", "expected_replacements"))
            changes.append(FileChange(path, "edit", old=old, new=new, replace_all=everywhere))
    return changes


def todos_of(items: Any) -> list[Todo]:
    todos = []
    for item in objects_of(items):
        status = "done" if item.get("completed") is True else text_of(item.get("status")).lower()
        text = first_text(item, "content", "title", "text", "description", "step")
        todos.append(Todo(text, next((ours for theirs, ours in STATUSES.items() if theirs in status), "pending")))
    return todos


def exit_code_in(output: str, pattern: re.Pattern[str]) -> int | None:
    """Several harnesses give a command's exit code only in the last words of its output."""
    found = pattern.search(output[-200:])
    return int(found[1]) if found else None
