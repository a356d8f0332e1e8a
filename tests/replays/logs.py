"""Small logs of every format, written for these tests."""

import base64
import io
import json

from PIL import Image

from replays.formats import read_log
from replays.formats.source import zstd

ROOT = "/Users/marguerite/bench/runs/20260101_000000_shop/workspace"
PAGE = '<h1>Shop</h1>\n<button data-testid="buy">Buy now</button>\n'


def png():
    file = io.BytesIO()
    Image.new("RGB", (40, 30), "teal").save(file, "PNG")
    return file.getvalue()


PNG_BASE64 = base64.b64encode(png()).decode()


def jsonl(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


class Collected:
    """A log as its reader sees it, with no storage."""

    def __init__(self, log, **options):
        self.lines, self.steps, self.images = [], [], []
        self.totals = read_log(io.BytesIO(log if isinstance(log, bytes) else jsonl(log)), self, **options)
        self.steps.sort(key=lambda step: step.number)
        self.calls = [step for step in self.steps if step.kind == "call"]
        self.text = b"\n".join(self.lines).decode(errors="replace")

    def add_lines(self, lines):
        self.lines += lines

    def add_step(self, step, root):
        self.steps.append(step)

    def add_image(self, data):
        self.images.append(data)
        return f"image-{len(self.images)}.png"


def claude_init(model="claude-haiku-4-5", cwd=ROOT):
    return {"type": "system", "subtype": "init", "cwd": cwd, "model": model, "claude_code_version": "2.1.9"}


def claude_reply(block, message_id="", usage=None, parent=None):
    message = {"id": message_id, "content": [block], "usage": usage}
    return {"type": "assistant", "message": message, "parent_tool_use_id": parent}


def claude_text(text):
    return claude_reply({"type": "text", "text": text})


def claude_call(call_id, name, arguments, result="ok", *, failed=False, parent=None, detail=None):
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": failed}
    return [
        claude_reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, parent=parent),
        {"type": "user", "message": {"content": [answer]}, "parent_tool_use_id": parent, "tool_use_result": detail},
    ]


def claude_log(*calls, cwd=ROOT):
    """Each call is the arguments of `claude_call`, without its id."""
    events = [event for number, call in enumerate(calls) for event in claude_call(f"c{number}", *call)]
    return [claude_init(cwd=cwd), *events]


def claude_result(cost, **models):
    keys = "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"
    by_model = {name.replace("_", "-"): dict(zip(keys, counts, strict=True)) for name, counts in models.items()}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"type": "result", "is_error": False, "total_cost_usd": cost, "usage": usage, "modelUsage": by_model}


def claude():
    usage = {"input_tokens": 10, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 5, "output_tokens": 1}
    image = [{"type": "image", "source": {"type": "base64", "data": PNG_BASE64}}]
    todos = [{"content": "Look", "status": "completed"}, {"content": "Build", "status": "in_progress"}]
    delegation = claude_call("agent", "Agent", {"description": "Style it", "prompt": "Add **colour**"}, "Styled")
    events = [
        claude_init(),
        claude_reply({"type": "thinking", "thinking": "The mockup first."}, "m1", usage),
        claude_reply({"type": "text", "text": "I will build the **shop**."}, "m1", usage),
        *claude_call("look", "Read", {"file_path": f"{ROOT}/../inputs/home.png"}, image),
        *claude_call("plan", "TodoWrite", {"todos": todos}),
        *claude_call("write", "Write", {"file_path": f"{ROOT}/index.html", "content": PAGE}),
        *claude_call("edit", "Edit", {"file_path": f"{ROOT}/index.html", "old_string": "Shop", "new_string": "Store"}),
        *claude_call("test", "Bash", {"command": "npm test"}, "Exit code 1\n\x1b[31m1 failing\x1b[0m", failed=True),
        delegation[0],
        *claude_call("css", "Write", {"file_path": f"{ROOT}/a.css", "content": "h1 { color: red }\n"}, parent="agent"),
        delegation[1],
        claude_result(0.25, claude_haiku_4_5=(20, 200, 10, 30)),
        claude_result(0.5, claude_haiku_4_5=(30, 300, 15, 70), claude_sonnet_4_6=(1, 2, 3, 4)),
    ]
    return [event | {"_elapsed_s": position * 2.5} for position, event in enumerate(events)]


def cursor_call(call_id, tool, arguments, result):
    started = {"type": "tool_call", "subtype": "started", "call_id": call_id}
    completed = started | {"subtype": "completed", "tool_call": {tool: {"args": arguments, "result": result}}}
    return [started | {"tool_call": {tool: {"args": arguments}}}, completed]


def cursor_thought(*pieces):
    return [*({"type": "thinking", "subtype": "delta", "text": piece} for piece in pieces), CURSOR_THOUGHT_END]


CURSOR_INIT = {"type": "system", "subtype": "init", "cwd": ROOT, "model": "Composer 2.5"}
CURSOR_THOUGHT_END = {"type": "thinking", "subtype": "completed"}


def cursor():
    path = f"{ROOT}/index.html"
    usage = {"inputTokens": 7, "cacheReadTokens": 70, "cacheWriteTokens": 0, "outputTokens": 9}
    return [
        CURSOR_INIT,
        {"type": "user", "message": {"content": [{"type": "text", "text": "Build a shop"}]}},
        *cursor_thought("One ", "page ", "will do."),
        *cursor_call("a\nb", "editToolCall", {"path": path}, {"success": {"path": path, "afterFullFileContent": PAGE}}),
        *cursor_call(
            "c", "shellToolCall", {"command": "ls x"}, {"failure": {"exitCode": 2, "stdout": "", "stderr": "no"}}
        ),
        cursor_call("only-completed", "editToolCall", None, {"error": {"error": "Not found"}})[1],
        cursor_call("only-started", "readToolCall", {"path": path}, None)[0],
        {"type": "result", "subtype": "success", "is_error": False, "usage": usage, "_elapsed_s": 12.5},
    ]


def codex():
    command = {"id": "item_1", "type": "command_execution", "command": "/bin/zsh -lc 'rg --files'"}
    change = {"id": "item_2", "type": "file_change", "changes": [{"path": f"{ROOT}/app.js", "kind": "add"}]}
    todos = {"id": "item_3", "type": "todo_list", "items": [{"text": "Build", "completed": True}]}
    usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 20, "reasoning_output_tokens": 5}
    return [
        {"type": "thread.started", "thread_id": "t"},
        {"type": "turn.started"},
        {"type": "error", "message": "Reconnecting... 1/5"},
        {"type": "item.started", "item": command},
        {"type": "item.completed", "item": command | {"aggregated_output": "a\u2028b", "exit_code": 0}},
        {"type": "item.completed", "item": change | {"status": "completed"}},
        {"type": "item.started", "item": todos},
        {"type": "item.completed", "item": todos},
        {"type": "item.completed", "item": {"id": "item_4", "type": "agent_message", "text": "Done"}},
        {"type": "turn.completed", "usage": usage, "_elapsed_s": 30.0},
    ]


def copilot_event(kind, **data):
    return {"type": kind, "data": data, "id": "e", "timestamp": "2026-01-01T00:00:05Z"}


def copilot():
    exited = {"content": "broken\n<shellId: 0 completed with exit code 3>"}
    return [
        copilot_event("user.message", content="Build a shop") | {"timestamp": "2026-01-01T00:00:00Z"},
        copilot_event("assistant.message_delta", deltaContent="On ") | {"ephemeral": True},
        copilot_event("assistant.message", content="On it", model="mai-1", outputTokens=11, toolRequests=[{}]),
        copilot_event("tool.execution_start", toolCallId="1", toolName="bash", arguments={"command": "make"}),
        copilot_event("tool.execution_complete", toolCallId="1", success=True, result=exited),
        copilot_event("assistant.message", content="", outputTokens=4),
        copilot_event(
            "tool.execution_start",
            toolCallId="2",
            toolName="create",
            arguments={"path": f"{ROOT}/index.html", "file_text": PAGE},
        ),
        copilot_event("tool.execution_complete", toolCallId="2", success=True, result={"content": "Created"}),
        {"type": "result", "exitCode": 0, "usage": {"premiumRequests": 1, "sessionDurationMs": 8000}},
    ]


def kimi_call(call_id, name, arguments, result):
    call = {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": result}]


def kimi():
    media = json.dumps([{"type": "image_url", "imageUrl": {"url": f"data:image/png;base64,{PNG_BASE64}"}}])
    return [
        *kimi_call("1", "ReadMediaFile", {"path": "../inputs/home.png"}, media),
        *kimi_call("2", "Write", {"path": "index.html", "content": PAGE}, "Wrote 58 bytes"),
        *kimi_call("3", "Write", {"path": ".env", "content": "A=1"}, '".env" matches a sensitive-file pattern.'),
        *kimi_call("4", "Write", {"path": "/tmp/check.js", "content": "1"}, "Wrote 1 bytes"),
        {"role": "meta", "type": "session.resume_hint"},
    ]


def dsh_event(kind, seconds, **data):
    return {"type": kind, "seq": 1, "time": 1_000_000 + seconds * 1000, "data": data}


def dsh():
    usage = {"inputTokens": 50, "cacheReadTokens": 500, "outputTokens": 8, "reasoningTokens": 3}
    result = {"source": {"callId": "1"}, "content": [{"content": [{"type": "text", "text": "Written"}]}]}
    return [
        {"type": "session", "createdAt": 1_000_000, "cwd": ROOT},
        dsh_event("user/message", 0, content=[{"type": "text", "text": "Build a shop"}], source={"kind": "user"}),
        dsh_event("request/context", 1, model="deepseek-v4-flash"),
        {"type": "text-chunks", "time0": 1_002_000, "data": {"texts": ["Wri", "ting"]}},
        dsh_event("assistant/chunk", 2, chunk={"type": "usage", "usage": usage}),
        dsh_event("assistant/message", 3, message={"content": [{"type": "text", "text": "Writing"}]}, usage=usage),
        dsh_event(
            "tool/call", 3, callId="1", name="write", arguments=json.dumps({"file_path": "index.html", "content": PAGE})
        ),
        dsh_event("tool/result", 4, message=result),
        dsh_event("turn/end", 9, reason={"kind": "completed"}),
    ]


def zstd_frames(events):
    return b"".join(zstd.compress(jsonl([event])) for event in events)


def dsh_digest():
    return [
        {"seq": 1, "ts": "2026-01-01T00:00:00Z", "op": "bash", "tool": "bash", "command": "ls", "output": "a"},
        {"seq": 2, "ts": "2026-01-01T00:00:06Z", "op": "write", "tool": "write", "file": "index.html", "content": PAGE},
    ]


def camel():
    def model_call(ended, message_count):
        usage = {"prompt_tokens": 100, "cached_tokens": 80, "completion_tokens": 10}
        return {"event": "model_call", "ended_at": 500 + ended, "message_count": message_count, "usage": usage}

    calls = [
        {"tool_name": "shell_exec", "args": {"command": "ls"}, "result": "a"},
        {"tool_name": "shell_exec", "args": {"command": "pwd"}, "result": ROOT},
        {"tool_name": "write_to_file", "args": {"filename": "index.html", "content": PAGE}, "result": "Written"},
    ]
    info = {"tool_calls": calls, "usage": {"prompt_tokens": 300, "completion_tokens": 30}}
    return [
        {"event": "start", "model": "gpt-5.6-sol", "prompt": "Build a shop", "time": 500},
        model_call(2, 2),
        model_call(5, 5),
        model_call(7, 7),
        {"event": "agent_step", "response": {"msgs": [{"content": "Done"}], "info": info}},
        {"event": "finish", "summary": {"summary": {"is_error": False}}, "time": 508},
    ]


def workforce():
    return (
        "=== Task Hierarchy ===\n`-- [0] Build a shop.\nSee [1] for more.\n"
        " [completed] (completed in 30.50 seconds total) [total tokens: 900]\n"
        "    |-- [0.1] The pages [completed] (completed in 10.00 seconds) [tokens: 400]\n"
        "    `-- [0.2] The API [completed] (completed in 20.50 seconds) [tokens: 500] (dependencies: 0.1)\n\n"
        "=== Worker Information ===\n- Worker ID: a (Role: coder)\n    Tasks Completed: 2, Tasks Failed: 1\n"
    )


def gemini():
    stats = {"input_tokens": 90, "cached": 50, "input": 40, "output_tokens": 6, "duration_ms": 4000}
    return [
        {"type": "init", "session_id": "s", "model": "gemini-2.5-pro", "timestamp": "2026-01-01T00:00:00Z"},
        {"type": "message", "role": "user", "content": "Build a shop"},
        {"type": "message", "role": "assistant", "content": "Right ", "delta": True},
        {"type": "message", "role": "assistant", "content": "away.", "delta": True},
        {
            "type": "tool_use",
            "tool_id": "1",
            "tool_name": "write_file",
            "parameters": {"file_path": "/srv/site/index.html", "content": PAGE},
        },
        {"type": "tool_result", "tool_id": "1", "status": "success"},
        {"type": "result", "status": "success", "stats": stats},
    ]


def frontalk():
    def observation(text):
        return [
            {"type": "text", "text": text},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,{b64_img}"}},
        ]

    return [
        {"role": "system", "content": "Explore the site."},
        {
            "role": "user",
            "content": observation('Goal: a shop\n\n### Textual representation\n[0]: "Home";\t[1]: "Buy";'),
        },
        {"role": "assistant", "content": "Thought: Try buying.\nAction: Click [1]"},
        {"role": "user", "content": "The action you have chosen cannot be executed."},
        {"role": "assistant", "content": "Thought: Hm.\nAction: None"},
        {"role": "user", "content": observation("You've reached the step limit.")},
        {"role": "assistant", "content": "It was hard to use. Action: Click was no help."},
    ]


def atif():
    call = {"tool_call_id": "1", "function_name": "write_file", "arguments": {"path": "index.html", "content": PAGE}}
    delegation = {"tool_call_id": "2", "function_name": "task", "arguments": {"prompt": "Check it"}}
    results = [
        {"source_call_id": "1", "content": "Written"},
        {"source_call_id": "2", "content": "Fine", "subagent_trajectory_ref": [{"trajectory_id": "child"}]},
    ]
    agent = {"name": "terminus", "version": "2.0", "model_name": "m"}
    child = {"trajectory_id": "child", "agent": agent, "steps": [{"step_id": 1, "source": "agent", "message": "Fine"}]}
    reply = {
        "step_id": 2,
        "source": "agent",
        "timestamp": "2026-01-01T00:01:00Z",
        "message": "Writing",
        "reasoning_content": "One page.",
        "tool_calls": [call, delegation],
        "observation": {"results": results},
        "metrics": {"prompt_tokens": 30, "cached_tokens": 10, "completion_tokens": 5, "cost_usd": 0.02},
    }
    prompt = {"step_id": 1, "source": "user", "message": "Build a shop", "timestamp": "2026-01-01T00:00:00Z"}
    return {"schema_version": "ATIF-v1.8", "agent": agent, "steps": [prompt, reply], "subagent_trajectories": [child]}


TRANSCRIPT = b"I will build the shop.\n\n## Result\n\n```js\nlet a;\n\nlet b;\n```\n\nDone.\n"
EVENT_LOGS = {
    "claude-code": claude,
    "cursor": cursor,
    "codex": codex,
    "copilot": copilot,
    "kimi": kimi,
    "dsh": dsh,
    "dsh-content-log": dsh_digest,
    "camel-single": camel,
    "gemini": gemini,
}
DOCUMENTS = {"camel-workforce": workforce, "frontalk": frontalk, "atif": atif}
ALL = {
    **{name: jsonl(build()) for name, build in EVENT_LOGS.items()},
    **{name: json.dumps(build(), indent=1).encode() for name, build in DOCUMENTS.items()},
    "transcript": TRANSCRIPT,
}
