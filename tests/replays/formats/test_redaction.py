import base64
import json
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.replays import logs
from tests.replays.logs import Collected

# All made up. They are assembled here so that secret scanners pass over this file.
BODY = "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fs5Gj0Ce"
KEY = "sk-ant-api03-" + BODY
KEYS = [
    KEY,
    "sk-proj-" + BODY,
    "ghp_" + BODY,
    "github_pat_" + BODY,
    "xoxb-" + BODY,
    "AIza" + BODY,
    "hf_" + BODY,
    "sk_live_" + BODY,
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.{BODY}",
    f"MY_SERVICE_TOKEN={BODY}",
    f'{{"apiKey": "{BODY}"}}',
    f"AWS_SECRET_ACCESS_KEY=ab/{BODY}+c",
    f"curl -H 'Authorization: Bearer {BODY}'",
    f"x-api-key: {BODY}",
    f"postgres://app:{BODY}@db.example.com/app",
    f"https://bucket.example.com/a.png?X-Amz-Signature={BODY}&x=1",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY * 2}\n{BODY}==\n-----END RSA PRIVATE KEY-----",
    f"\x1b[1msk-ant-\x1b[0mapi03-{BODY}",
]


def shown(*texts):
    """What becomes of texts that an agent says."""
    log = Collected([logs.claude_init(cwd="/app"), *map(logs.claude_text, texts)])
    assert not log.totals.notes
    return [step.text for step in log.steps]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("around", ["{}", "a\n{}\nb", 'say "{}"', "\t{}, then"])
def test_keys_go(key, around):
    (text,) = shown(around.format(key))
    assert BODY[:10] not in text
    assert BODY[-10:] not in text
    assert "REDACTED" in text


def test_aws_ids_and_wordy_settings_go():
    assert shown("AKIA" + "Q7" * 8, "DB_PASSWORD=correcthorsebattery") == ["REDACTED", "DB_PASSWORD=REDACTED"]


def test_a_value_goes_everywhere_once_anything_gives_it_away():
    assert shown(f"I tried {BODY}.", f"TOKEN={BODY}") == ["I tried REDACTED.", "TOKEN=REDACTED"]


def test_a_private_key_goes_also_where_it_is_listed_line_by_line():
    pem = f"-----BEGIN PRIVATE KEY-----\n{BODY}\n-----END PRIVATE KEY-----"
    call = logs.claude_call("1", "Write", {"file_path": "k.pem", "content": pem}, detail={"lines": [f"+{BODY}"]})
    assert BODY not in Collected([logs.claude_init(), *call]).text


def test_exact_secrets_go_whatever_their_shape():
    assert (
        "open sesame"
        not in Collected([logs.claude_init(), logs.claude_text("open sesame")], secrets=["open sesame"]).text
    )


def test_needless_escapes_hide_nothing():
    data = logs.jsonl([logs.claude_init(), logs.claude_text(KEY)]).replace(b"/", b"\\/").replace(b"sk-", b"\\u0073k-")
    text = Collected(data).text
    assert BODY not in text
    assert "marguerite" not in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/Users/marguerite/a.txt", "/Users/user/a.txt"),
        ("cd /home/marguerite", "cd /home/user"),
        ("open('/home/marguerite/a.txt')", "open('/home/user/a.txt')"),
        ("file:///Users/marguerite", "file:///Users/user"),
        ("/mnt/c/Users/marguerite/x", "/mnt/c/Users/user/x"),
        ("C:\\Users\\Marguerite Roy\\x", "C:\\Users\\user\\x"),
        ("/Users/zoë/x", "/Users/user/x"),
        ("/tmp/-Users-marguerite-code-shop/x", "/tmp/-Users-user-code-shop/x"),
        ("marguerite@laptop in /Users/marguerite/x", "user@laptop in /Users/user/x"),
        ("drwxr-xr-x@ 5 marguerite  staff  160 .", "drwxr-xr-x@ 5 user  staff  160 ."),
        ("/Users/max/x has max-width: Math.max(1)", "/Users/user/x has max-width: Math.max(1)"),
        ("GET /home/trending shows what is trending", "GET /home/user shows what is trending"),
    ],
)
def test_home_folder_names_go(text, expected):
    assert shown(text) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "import Hero from '@/components/home/Hero'; // src/pages/home/banner/index.tsx",
        '<Route path="/home/grid" /> <img src="/home/banner/1.png">',
        "WORKDIR /home/node/app",
        "const token = generateAccessToken256(user);",
        "const JWT_SECRET = process.env.JWT_SECRET_FOR_SESSIONS;",
        "JWT_SECRET: ${JWT_SECRET}",
        "password: 'Admin1234!' at postgres://app:app@db:5432/app",
        '<div class="task-list-item-is-very-done sk-folding-cube-outer">',
        'const STORAGE_KEY = "forum_auth_v1"',
        "Basic authentication with a Bearer token",
    ],
)
def test_ordinary_code_stays(code):
    assert shown(code) == [code]


def test_a_default_in_a_compose_file_keeps_its_syntax():
    assert shown(f"${{JWT_SECRET:-{BODY}}}") == ["${JWT_SECRET:-REDACTED}"]


def test_numbers_and_images_stay():
    image = base64.b64encode(random.Random(1).randbytes(300)).decode() + "/AIza" + BODY
    event = {"type": "x", "cost_per_token": 0.00000123456789, "next_token": 10**30, "data": image}
    assert json.loads(Collected([logs.claude_init(), event]).lines[1]) == event


def streamed(name, pieces):
    whole = "".join(pieces)
    if name == "cursor thinking":
        late_result = logs.cursor_call("1", "readToolCall", {}, {"success": {}})[1]
        first, *rest = logs.cursor_thought(*pieces)
        return [logs.CURSOR_INIT, first, late_result, *rest]
    if name == "cursor reply":
        return [logs.CURSOR_INIT, *({"type": "assistant", "message": {"content": [{"text": text}]}} for text in pieces)]
    if name == "gemini":
        deltas = [{"type": "message", "role": "assistant", "content": text, "delta": True} for text in pieces]
        return [logs.gemini()[0], *deltas]
    if name == "copilot":
        deltas = [logs.copilot_event("assistant.message_delta", deltaContent=text) for text in pieces]
        return [*deltas, logs.copilot_event("assistant.message", content=whole)]
    if name == "dsh":
        message = logs.dsh_event("assistant/message", 1, message={"content": [{"type": "text", "text": whole}]})
        chunks = {"type": "text-chunks", "data": {"texts": pieces}}
        return [logs.dsh()[0], chunks, message, chunks]
    deltas = [{"type": "stream_event", "event": {"delta": {"text": text}}} for text in pieces]
    return [logs.claude_init(), *deltas, logs.claude_text(whole)]


@pytest.mark.parametrize("name", ["cursor thinking", "cursor reply", "gemini", "copilot", "dsh", "claude-code"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(cuts=st.sets(st.integers(1, 70), min_size=1, max_size=6))
def test_values_split_across_pieces_go(name, cuts):
    text = f"Use {KEY} in /Users/ferdinand/x."
    edges = [0, *sorted(cuts), len(text)]
    log = Collected(streamed(name, [text[start:end] for start, end in pairwise(edges)]))
    assert "Use REDACTED in /Users/user/x." in [step.text for step in log.steps]
    assert not any(BODY[start : start + 4] in log.text for start in range(len(BODY) - 3))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [*KEYS, "\\", '"', "\n", "/Users/", "/home/", "nancy", "token=", "é", "C:\\Users\\", "\x1b[0m", " ", "1"]
        )
    )
)
def test_json_stays_json(parts):
    text = "".join(parts)
    line = json.dumps({"type": "x", "text": text, "nested": json.dumps({"text": text})}).encode()
    event = json.loads(Collected(logs.jsonl([logs.claude_init()]) + line).lines[1])
    assert json.loads(event["nested"]).keys() == {"text"}
