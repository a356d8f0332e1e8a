"""An OpenAI-compatible endpoint on loopback whose answers come from a Python function.

with scripted_model(lambda request: "Hello") as server:
    model = Model(server.options())
"""

import json
import secrets
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmark.llm.options import ModelOptions

# LiteLLM lists this name at $2.50 and $10 a million tokens, so a default answer costs `ANSWER_USD`.
MODEL = "openai/gpt-4o"
ANSWER_USD = (100 * 2.5 + 20 * 10) / 1e6


@dataclass
class Answer:
    """A script returns one of these, or just a text, or a dict that is sent as JSON text."""

    text: str | None = ""
    # Each is (the tool's name, its arguments: a dict, or a text that is sent as it is).
    tool_calls: tuple = ()
    finish_reason: str = "stop"
    input_tokens: int = 100
    output_tokens: int = 20
    seconds: float = 0
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Sent in place of a completion.
    body: bytes | None = None


def refusal(status, message="Refused.", code=None, **headers):
    body = json.dumps({"error": {"message": message, "type": "error", "code": code}}).encode()
    return Answer(status=status, body=body, headers={k.replace("_", "-"): str(v) for k, v in headers.items()})


def rate_limit(seconds=0.05):
    return refusal(429, "Rate limit reached.", "rate_limit_exceeded", retry_after=seconds)


def context_overflow():
    return refusal(400, "This model's maximum context length is 8192 tokens.", "context_length_exceeded")


def in_order(*answers):
    """A script that gives each answer once, and then the last one for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def text_of(*messages):
    contents = [message.get("content") or "" for message in messages]
    parts = [part for c in contents for part in ([{"text": c}] if isinstance(c, str) else c)]
    return "\n".join(part["text"] for part in parts if "text" in part)


def images_of(*messages):
    """Their `data:` URLs."""
    parts = [part for message in messages if isinstance(message.get("content"), list) for part in message["content"]]
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script, keeps_requests):
        super().__init__(("127.0.0.1", 0), _Handler)
        # Called with each request's body, on that request's thread. A test may replace it.
        self.script = script
        self.keeps_requests = keeps_requests
        self.requests = []
        self.keys = set()
        self.at_once = self.most_at_once = 0
        self.errors = []
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def options(self, name=MODEL, **changes):
        return ModelOptions(name, **{"api_base": self.url, "pause_seconds": 0.01, **changes})

    def answer(self, request):
        with self.lock:
            self.requests += [request] if self.keeps_requests else []
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            answer = self.script(request)
            if not isinstance(answer, Answer):
                answer = Answer(json.dumps(answer) if isinstance(answer, dict) else answer)
            time.sleep(answer.seconds)
            return answer
        except Exception as error:
            self.errors.append(error)
            return refusal(400, f"The script failed: {error!r}")
        finally:
            with self.lock:
                self.at_once -= 1


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(data := self.rfile.read(length)) < length:
            return
        request = json.loads(data)
        self.server.keys.add(self.headers.get("Authorization", "").removeprefix("Bearer "))
        answer = self.server.answer(request)
        body = _completion(request, answer) if answer.body is None else answer.body
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _completion(request, answer):
    message = {"role": "assistant", "content": answer.text}
    for name, arguments in answer.tool_calls:
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        call = {"id": f"call_{secrets.token_hex(6)}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    usage = {"prompt_tokens": answer.input_tokens, "completion_tokens": answer.output_tokens}
    completion = {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish_reason}],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }
    return json.dumps(completion).encode()


@contextmanager
def scripted_model(script, keeps_requests=True):
    """An error in the script is raised when the block ends."""
    with ScriptedModel(script, keeps_requests) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            if server.errors:
                raise server.errors[0]
