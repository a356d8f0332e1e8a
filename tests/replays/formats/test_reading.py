import gzip
import json

import pytest

from replays.formats import EmptyLog, LogError, identify, reader, redaction, source, workspace
from tests.replays import logs
from tests.replays.logs import Collected

SAVED_AS = {
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "leading blank lines": lambda data: b"\n\n" + data,
    "no last newline": lambda data: data.rstrip(),
    "gzip": gzip.compress,
    "zstd": source.zstd.compress,
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", logs.ALL)
def test_how_a_log_was_saved_changes_nothing(name, saved):
    clean, varied = Collected(logs.ALL[name]), Collected(SAVED_AS[saved](logs.ALL[name]))
    assert varied.totals == clean.totals
    assert [(step.title, step.output) for step in varied.steps] == [(step.title, step.output) for step in clean.steps]


@pytest.mark.parametrize("name", logs.EVENT_LOGS)
def test_events_may_come_as_one_array(name):
    array = json.dumps(logs.EVENT_LOGS[name](), indent=2).encode()
    assert Collected(array).totals == Collected(logs.ALL[name]).totals


@pytest.mark.parametrize("name", logs.ALL)
def test_the_stored_log_reads_like_the_original(name):
    original = Collected(logs.ALL[name])
    assert Collected(original.text.encode()).totals == original.totals


@pytest.mark.parametrize("name", logs.ALL)
def test_the_first_bytes_identify_a_log(name):
    totals, identity = Collected(logs.ALL[name]).totals, identify(logs.ALL[name][:700], "agy_transcript.txt")
    assert (identity.format, identity.model) == (name, totals.model)


@pytest.mark.parametrize("head", [b"", b"# A README\n", b'{"name": "package"}', b"[1, 2]", logs.png(), b"\x1f\x8bxx"])
def test_other_files_are_not_logs(head):
    assert identify(head, "README.md") is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"name": "package"}', "not a log in a known format"),
        (b'{"schema_version": "ATIF-v1.8",}', "not valid JSON: trailing comma at line 1"),
        (b"PK\x03\x04\0\0", "zip archive"),
        (logs.png(), "neither JSON nor text"),
        (b"\x28\xb5\x2f\xfdnonsense", "too damaged"),
    ],
)
def test_refusals_name_their_cause(data, cause):
    with pytest.raises(LogError, match=cause):
        Collected(data)


@pytest.mark.parametrize("data", [b"", b"\n \n", b"\xef\xbb\xbf", source.zstd.compress(b"")])
def test_an_empty_log_is_reported_as_such(data):
    with pytest.raises(EmptyLog):
        Collected(data)


def test_a_cut_line_is_shown_and_noted():
    log = Collected(logs.jsonl(logs.claude())[:-20])
    assert (log.steps[-1].kind, log.totals.reported_cost_usd) == ("unknown", 0.25)
    assert "last line is cut off" in log.totals.notes[0]


def test_a_cut_document_replays_as_far_as_it_goes():
    data = logs.ALL["frontalk"]
    log = Collected(data[: data.index(b"cannot be executed")])
    assert (len(log.calls), log.totals.outcome) == (1, "incomplete")
    assert "cut off" in log.totals.notes[0]


def test_stray_lines_and_unknown_events_are_kept_raw():
    odd = [{"type": "hologram", "x": 1}, {"type": "assistant", "message": 7}, [1]]
    log = Collected(b"npm warn old\n" + logs.jsonl([logs.claude_init(), *odd]) + b"[" * 5000 + b"\n")
    assert [step.title for step in log.steps] == [
        "Unreadable line",
        "hologram",
        "assistant",
        "Unknown event",
        "Unreadable line",
    ]
    assert json.loads(log.steps[1].output) == odd[0]


def test_lone_surrogates_and_stray_bytes_lose_no_event():
    line = json.dumps(logs.claude_text("cut \ud83d and BYTE")).encode().replace(b"BYTE", b"\xff")
    assert Collected(logs.jsonl([logs.claude_init()]) + line).steps[0].text == "cut ? and \ufffd"


def test_a_log_full_of_things_to_redact_is_refused(monkeypatch):
    monkeypatch.setattr(redaction, "MOST_JUDGED", 50)
    with pytest.raises(LogError, match="too many values"):
        Collected(b"token=aaaaaaaa " * 51)


def test_rebuilt_files_cannot_outgrow_the_log_without_bound(monkeypatch):
    monkeypatch.setattr(workspace, "REBUILT_BYTES_FREE", 0)
    edits = [("Edit", {"file_path": "a", "old_string": "a", "new_string": "b"})] * 20
    log = Collected(logs.claude_log(("Write", {"file_path": "a", "content": "a" * 50_000}), *edits))
    assert [call.changes[0].after is not None for call in log.calls] == [True] * 5 + [False] * 16
    assert "too often" in log.totals.notes[0]


def test_calls_that_wait_too_long_make_way(monkeypatch):
    monkeypatch.setattr(reader, "MOST_WAITING_BYTES", 30)
    first, second = (logs.claude_call(name, "Bash", {"command": f"echo {name}"}, name) for name in ("one", "two"))
    log = Collected([logs.claude_init(), first[0], second[0], first[1], second[1]])
    assert [(step.command, step.output) for step in log.steps] == [("echo one", None), ("echo two", "two"), ("", "one")]


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (source, "MAX_LOG_BYTES", "larger than"),
        (source, "MAX_LINE_BYTES", "line longer"),
        (source, "MAX_LINES", "lines"),
        (reader, "MAX_STEPS", "steps"),
    ],
)
def test_limits(monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(LogError, match=cause):
        Collected(logs.jsonl(logs.claude()).rstrip())
