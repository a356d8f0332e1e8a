"""Writes scripted steps as the events of Cursor's `stream-json` output."""

import re
from collections.abc import Iterator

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

PROMPT = "This is a scripted demo. Build the app that `inputs/description.md` describes, in the workspace."


def events(steps: list[Step], recorder: Recorder) -> Iterator[Event]:
    def event(kind: str, **fields: object) -> Event:
        return recorder.stamp({"type": kind, **fields, "timestamp_ms": round(recorder.now.timestamp() * 1000)})

    init = {"type": "system", "subtype": "init", "apiKeySource": "login", "cwd": WORKSPACE}
    yield recorder.stamp(init | {"model": recorder.model, "permissionMode": "default"})
    yield recorder.stamp({"type": "user", "message": _message("user", PROMPT)})
    inputs: list[tuple[int, int]] = []
    reply_id = ""
    for step in steps:
        if not reply_id:
            reply_id = str(recorder.new_id())
            inputs.append(recorder.begin_reply())
        recorder.generate(step)
        if isinstance(step, Say):
            yield event("assistant", message=_message("assistant", step.text), model_call_id=reply_id)
        elif isinstance(step, Think):
            for sentence in re.split(r"(?<=\.)(?= )", step.text):
                yield event("thinking", subtype="delta", text=sentence)
            yield event("thinking", subtype="completed")
        else:
            ids = {"call_id": f"call-{recorder.new_id()}", "model_call_id": reply_id}
            tool, arguments, result = _tool(step)
            yield event("tool_call", subtype="started", tool_call={tool: {"args": arguments}}, **ids)
            recorder.execute(step)
            finished = {tool: {"args": arguments, "result": result}}
            yield event("tool_call", subtype="completed", tool_call=finished, **ids)
            reply_id = ""

    fresh, cached = map(sum, zip(*inputs, strict=True))
    usage = {"inputTokens": fresh, "outputTokens": recorder.output_tokens, "cacheReadTokens": cached}
    yield recorder.stamp(
        {
            "type": "result",
            "subtype": "success",
            "duration_ms": round(recorder.elapsed * 1000),
            "is_error": False,
            "result": "".join(step.text for step in steps if isinstance(step, Say)),
            "usage": usage | {"cacheWriteTokens": 0},
        }
    )


def _message(role: str, text: str) -> Event:
    return {"role": role, "content": [{"type": "text", "text": text}]}


def _tool(call: Call) -> tuple[str, Event, Event]:
    """The tool's key, its arguments and its result."""
    match call:
        case Plan(todos):
            items = [
                {"id": str(number), "content": todo, "status": f"TODO_STATUS_{status.upper()}", "dependencies": []}
                for number, (todo, status) in enumerate(todos, 1)
            ]
            outcome: Event = {"todos": items, "totalCount": len(items), "wasMerge": False}
            return "updateTodosToolCall", {"todos": items, "merge": False}, {"success": outcome}
        case Read(path, content):
            file, lines = f"{RUN_FOLDER}/{path}", content.count("\n")
            outcome = {"content": content, "totalLines": lines, "fileSize": len(content.encode()), "path": file}
            outcome["readRange"] = {"startLine": 1, "endLine": lines}
            return "readToolCall", {"path": file}, {"success": outcome}
        case Write(path, content):
            return _edit(f"{WORKSPACE}/{path}", content, None, content)
        case Change(edit, before, after):
            return _edit(f"{WORKSPACE}/{edit.path}", edit.new, before, after)
        case Shell(description, command, output, exit_code):
            arguments = {"command": command, "workingDirectory": "", "timeout": 30000, "description": description}
            outcome = {"command": command, "exitCode": exit_code, "signal": "", "stdout": output, "stderr": ""}
            outcome["interleavedOutput"] = output
            return "shellToolCall", arguments, {"failure" if exit_code else "success": outcome}


def _edit(file: str, streamed: str, before: str | None, after: str) -> tuple[str, Event, Event]:
    lines = diff_lines(before or "", after)
    outcome = {
        "path": file,
        "linesAdded": sum(line.startswith("+") for line in lines),
        "linesRemoved": sum(line.startswith("-") for line in lines),
        "diffString": "\n".join(["--- /dev/null" if before is None else f"--- a/{file}", f"+++ b/{file}", *lines]),
        "afterFullFileContent": after,
        "message": f"Saved {file}",
    }
    if before is not None:
        outcome["beforeFullFileContent"] = before
    return "editToolCall", {"path": file, "streamContent": streamed}, {"success": outcome}
