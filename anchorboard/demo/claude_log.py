"""Writes scripted steps as the events of Claude Code's `stream-json` output."""

import re
from collections.abc import Iterator
from typing import Any

from anchorboard.demo.steps import (
    RUN_FOLDER,
    WORKSPACE,
    Call,
    Change,
    Event,
    Plan,
    Read,
    Recorder,
    Say,
    Shell,
    Step,
    Think,
    Write,
    diff_lines,
)


def events(steps: list[Step], recorder: Recorder) -> Iterator[Event]:
    def event(kind: str, **fields: object) -> Event:
        return recorder.stamp({"type": kind, **fields, "uuid": str(recorder.new_id())})

    yield event(
        "system",
        subtype="init",
        cwd=WORKSPACE,
        tools=["Bash", "Edit", "Read", "TodoWrite", "Write"],
        mcp_servers=[],
        model=recorder.model,
        permissionMode="bypassPermissions",
        apiKeySource="none",
        claude_code_version=recorder.version,
    )
    replies: list[Event] = []
    reply: Event = {}
    for step in steps:
        # One reply runs up to its tool call. Each of its blocks is an event that repeats the id and the usage.
        if not reply:
            fresh, cached = recorder.begin_reply()
            reply = {"model": recorder.model, "id": f"msg_{recorder.new_id().hex[:24]}", "type": "message"}
            reply |= {"role": "assistant", "stop_reason": None, "usage": _usage(fresh, cached, 1)}
            replies.append(reply)
        recorder.generate(step)
        if isinstance(step, Say | Think):
            kind = "text" if isinstance(step, Say) else "thinking"
            message = reply | {"content": [{"type": kind, kind: step.text}]}
            yield event("assistant", message=message, parent_tool_use_id=None)
            continue
        call_id = f"toolu_{recorder.new_id().hex[:24]}"
        name, arguments, answer, detail = _tool(step)
        use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        yield event("assistant", message=reply | {"content": [use]}, parent_tool_use_id=None)
        recorder.execute(step)
        failed = isinstance(step, Shell) and step.exit_code != 0
        result = {"tool_use_id": call_id, "type": "tool_result", "content": answer, "is_error": failed}
        message = {"role": "user", "content": [result]}
        yield event("user", message=message, parent_tool_use_id=None, tool_use_result=detail)
        reply = {}

    fresh, cached = (sum(r["usage"][key] for r in replies) for key in ("input_tokens", "cache_read_input_tokens"))
    totals = {"inputTokens": fresh, "cacheReadInputTokens": cached, "cacheCreationInputTokens": 0}
    yield event(
        "result",
        subtype="success",
        is_error=False,
        duration_ms=round(recorder.elapsed * 1000),
        num_turns=len(replies),
        result=[step.text for step in steps if isinstance(step, Say)][-1],
        stop_reason="end_turn",
        usage=_usage(fresh, cached, recorder.output_tokens),
        modelUsage={recorder.model: totals | {"outputTokens": recorder.output_tokens}},
    )


def _usage(fresh: int, cached: int, output: int) -> dict[str, int]:
    return {
        "input_tokens": fresh,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": cached,
        "output_tokens": output,
    }


def _tool(call: Call) -> tuple[str, Event, str, Event | str]:
    """The tool's name, its input, what the model is told, and the detail logged beside that."""
    match call:
        case Plan(todos):
            items = [{"content": todo, "status": status, "activeForm": todo} for todo, status in todos]
            return "TodoWrite", {"todos": items}, "The to-do list is updated.", {"newTodos": items}
        case Read(path, content):
            file, lines = f"{RUN_FOLDER}/{path}", content.splitlines()
            numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
            read = {"filePath": file, "content": content, "startLine": 1}
            read |= {"numLines": len(lines), "totalLines": len(lines)}
            return "Read", {"file_path": file}, numbered, {"type": "text", "file": read}
        case Write(path, content):
            file = f"{WORKSPACE}/{path}"
            detail: Event = {"type": "create", "filePath": file, "content": content}
            detail |= {"structuredPatch": [], "originalFile": None}
            return "Write", {"file_path": file, "content": content}, f"Created {file}", detail
        case Change(edit, before, after):
            file = f"{WORKSPACE}/{edit.path}"
            arguments = {"replace_all": False, "file_path": file, "old_string": edit.old, "new_string": edit.new}
            detail = {"filePath": file, "oldString": edit.old, "newString": edit.new, "originalFile": before}
            detail |= {"structuredPatch": _hunks(before, after), "replaceAll": False}
            return "Edit", arguments, f"Updated {file}", detail
        case Shell(description, command, output, exit_code):
            arguments = {"command": command, "description": description}
            if exit_code:
                answer = f"Exit code {exit_code}\n{output}"
                return "Bash", arguments, answer, f"Error: {answer}"
            return "Bash", arguments, output, {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}


def _hunks(before: str, after: str) -> list[dict[str, Any]]:
    hunks: list[dict[str, Any]] = []
    for line in diff_lines(before, after):
        if span := re.match(r"@@ -(?P<oldStart>\d+),(?P<oldLines>\d+) \+(?P<newStart>\d+),(?P<newLines>\d+)", line):
            hunks.append({key: int(number) for key, number in span.groupdict().items()} | {"lines": []})
        else:
            hunks[-1]["lines"].append(line)
    return hunks
