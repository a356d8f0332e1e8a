from datetime import timedelta

import pytest
from django.core.files.storage import default_storage

from replays.bodies import Replay
from replays.formats import LogError
from replays.live import update_trajectory
from replays.models import Trajectory
from tests.replays import logs

KILLED = {"type": "_end", "outcome": "aborted", "reason": "Killed: no output for 180 s.", "_elapsed_s": 181}
KEY = "sk-ant-api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "events.jsonl"


@pytest.fixture
def live(db):
    return Trajectory(title="At work", is_public=True)


def test_a_replay_exists_before_its_log_and_opens_on_its_last_step(live, log, client):
    update_trajectory(live, log, is_live=True)
    assert "Waiting for the first step" in client.get(live.get_absolute_url()).text
    log.write_bytes(logs.jsonl([logs.claude_init(), logs.claude_text("One"), logs.claude_text("Two")]))
    update_trajectory(live, log, is_live=True)
    page = client.get(live.get_absolute_url()).text
    assert 'data-number="2"' in page
    assert ">Running<" in page


def test_no_ending_counts_until_the_recorder_says_that_it_is_over(live, log, client):
    log.write_bytes(logs.jsonl(logs.claude()))
    update_trajectory(live, log, is_live=True)
    Trajectory.objects.update(heartbeat_at=live.heartbeat_at - timedelta(minutes=2))
    page = client.get(live.get_absolute_url()).text
    assert "No ending logged" in page
    assert "The recording stopped before the agent had ended" in page
    assert 'class="badge success"' not in page + client.get("/replays/").text

    update_trajectory(live, log, is_live=False)
    assert Trajectory.objects.get().outcome == "success"


@pytest.mark.parametrize("events", [logs.claude(), logs.cursor(), logs.codex(), logs.kimi(), logs.camel(), []])
def test_a_recorded_kill_outranks_whatever_the_log_says(events):
    read = logs.Collected([{"type": "_raw", "raw": "A banner"}, *events, KILLED])
    assert (read.totals.outcome, read.totals.wall_seconds >= 181) == ("aborted", True)
    assert (read.steps[0].title, read.steps[-1].output) == ("A banner", KILLED["reason"])


def test_plain_text_can_end_in_a_recorded_kill():
    read = logs.Collected(b"Working on it.\n" + logs.jsonl([KILLED]))
    assert (read.totals.outcome, [step.title for step in read.steps]) == ("aborted", ["Working on it.", "Aborted"])


def test_a_recorders_line_cannot_claim_success():
    assert logs.Collected([logs.claude_init(), {"type": "_end", "outcome": "success"}]).totals.outcome == "incomplete"


def test_half_a_line_is_not_shown(live, log):
    log.write_bytes(logs.jsonl([logs.claude_init(), logs.claude_text("One")]) + b'{"text": "' + KEY[:20].encode())
    update_trajectory(live, log, is_live=True)
    assert b"sk-ant" not in b"".join(Replay(live).log())


def test_an_update_keeps_one_folder_and_leaves_visibility_alone(live, log, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        for count in (1, 2, 2, 3):
            log.write_bytes(logs.jsonl([logs.claude_init(), *[logs.claude_text("More")] * count]))
            update_trajectory(live, log, is_live=True)
            Trajectory.objects.update(is_public=False)
        update_trajectory(live, log, is_live=False)
    assert Trajectory.objects.values_list("step_count", "is_public").get() == (3, False)
    assert len(default_storage.listdir("replays")[0]) == 1


def test_a_log_that_turns_out_unreadable_ends_the_run_and_keeps_the_replay(live, log):
    log.write_bytes(logs.jsonl(logs.claude()))
    update_trajectory(live, log, is_live=True)
    log.write_bytes(b"\0" * 100)
    with pytest.raises(LogError):
        update_trajectory(live, log, is_live=False)
    stored = Trajectory.objects.get()
    assert (stored.is_running, stored.outcome) == (False, "incomplete")
    assert Replay(stored).step(1)
