"""Enough of two vendors' streaming protocols for a real CLI to make one shell call and finish."""

import json

from tests.support.scripted_model import Answer

COMMAND = "cp ../inputs/description.md README.md && echo '<h1>Home</h1>' > index.html"


def _stream(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return Answer(body=body.encode(), headers={"Content-Type": "text/event-stream"})


def openai_responses(request):
    item = {"type": "function_call", "call_id": "c1", "name": "exec_command", "arguments": json.dumps({"cmd": COMMAND})}
    if any(given.get("type") == "function_call_output" for given in request["input"]):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return _stream(
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    )


def gemini_contents(request):
    part = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
    if any("functionResponse" in given for content in request["contents"] for given in content["parts"]):
        part = {"text": "Done."}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return _stream({"candidates": [candidate], "usageMetadata": usage})
