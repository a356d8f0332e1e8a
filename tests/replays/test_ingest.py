import copy
import json
import random
from pathlib import Path

import atif
import pytest
from django.core.files.storage import default_storage

from replays.archive import Details, find_logs, store_folder
from replays.bodies import Replay
from replays.display.panels import Painter
from replays.exports import AtifExport
from replays.formats import LogError, reader
from replays.ingest import store_trajectory
from replays.models import Trajectory
from replays.store import writer
from tests.replays import logs


def stored_files(settings):
    return [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]


def test_totals_are_stored(store):
    trajectory = Trajectory.objects.get(pk=store(logs.claude()).pk)
    assert (trajectory.harness, trajectory.harness_version, trajectory.outcome) == ("Claude Code", "2.1.9", "success")
    assert (trajectory.input_tokens, trajectory.output_tokens, trajectory.fresh_tokens) == (31, 74, 105)
    assert (trajectory.cost_usd, trajectory.cost_kind, trajectory.step_count) == (0.5, "reported", 11)
    assert trajectory.work_counts == {"inspect": 1, "write": 3, "plan": 1, "delegate": 1, "failure": 1}


def test_the_log_s_own_model_comes_before_the_caller_s(store):
    assert store(logs.claude(), model="other").model == "claude-haiku-4-5"
    assert store(logs.codex(), model="other", harness="mine").harness == "mine"
    assert store(logs.codex(), model="other").model == "other"


def test_names_fit_their_columns(store):
    trajectory = store([logs.claude_init("m\0" * 300)], title="t\0\udc80")
    assert (trajectory.model, trajectory.title) == ("m" * 200, "t?")


def test_running_tokens_add_up(replay_of):
    assert [(row.tokens_in, row.tokens_out) for row in replay_of(logs.camel()).rows][::2] == [
        (None, None),
        (100, 10),
        (300, 30),
    ]


def test_deleting_the_owner_removes_the_files(store, settings, django_user_model, django_capture_on_commit_callbacks):
    owner = django_user_model.objects.create_user("owner")
    store(logs.claude(), owner=owner)
    assert stored_files(settings)
    with django_capture_on_commit_callbacks(execute=True):
        owner.delete()
    assert not list(Path(settings.MEDIA_ROOT, "replays").iterdir())


def test_a_refused_log_leaves_nothing(store, settings, monkeypatch):
    monkeypatch.setattr(writer, "STEP_BLOCK_BYTES", 100)
    monkeypatch.setattr(reader, "MAX_STEPS", 8)
    with pytest.raises(LogError):
        store(logs.claude())
    assert not stored_files(settings)
    assert not Trajectory.objects.exists()


def test_a_failed_write_is_not_lost_in_the_background(store, settings, monkeypatch):
    save = default_storage.save

    def save_all_but_text(name, content):
        if "text-" in name:
            raise OSError("No space left on device")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", save_all_but_text)
    with pytest.raises(OSError, match="No space"):
        store(logs.claude())
    assert not stored_files(settings)


def test_a_storage_with_no_disk_serves(store, settings):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}
    assert Replay(store(logs.cursor())).step(1).text == "Build a shop"
    assert not stored_files(settings)


def test_only_images_beside_the_log_are_read(db, tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("outside.png", "run/inside.png"):
        (tmp_path / name).write_bytes(logs.png())
    (tmp_path / "run/link.png").symlink_to(tmp_path / "outside.png")
    (tmp_path / "run/drawing.svg").write_text("<svg onload='alert(1)'/>")
    names = "inside.png", "../outside.png", str(tmp_path / "outside.png"), "link.png", "drawing.svg", "\0"
    document = logs.atif()
    document["steps"][0]["message"] = [{"type": "image", "source": {"path": name}} for name in names]
    (tmp_path / "run/trajectory.json").write_text(json.dumps(document))
    trajectory = store_trajectory(tmp_path / "run/trajectory.json", title="t", owner=None, is_public=True)
    assert Replay(trajectory).step(1).images == ["image-1.png"]


def test_a_folder_is_stored_once_with_one_log_for_each_run(db, tmp_path):
    contents = {
        "_runs_a/one/session.jsonl.zstd": logs.zstd_frames(logs.dsh()),
        "_runs_a/one/content_log.jsonl": logs.ALL["dsh-content-log"],
        "_runs_a/one/deepseek_transcript.txt": logs.TRANSCRIPT,
        "_runs_a/one/summary.json": b'{"summary": {}}',
        "_runs_a/two/content_log.jsonl": logs.ALL["dsh-content-log"],
        "_runs_a/void/kimi_events.jsonl": b"",
        "ref/abc.html/usability_compare_tmpdir/interact_messages.json": logs.ALL["frontalk"],
        "ref/abc.html/usability_compare_tmpdir/screenshot1.png": logs.png(),
        "ref/abc.html/usability_compare_tmpdir/agent.log": b"INFO - started",
    }
    root = tmp_path / "archive"
    for name, data in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    one, two, void, site = store_folder(root)
    assert [(log.trajectory.format, log.trajectory.title, log.trajectory.collection) for log in (one, two, site)] == [
        ("dsh", "one", "a"),
        ("dsh-content-log", "two", "a"),
        ("frontalk", "abc", "ref"),
    ]
    assert (void.trajectory, void.problem, one.folder) == (None, "The log is empty.", root / "_runs_a/one")
    assert Replay(site.trajectory).step(2).images
    moved = root.rename(tmp_path / "moved")
    again = list(store_folder(moved, describe=lambda log: Details("Other"), logs=find_logs(moved)))
    assert [(log.trajectory, log.is_new) for log in again] == [
        (log.trajectory, False) for log in (one, two, void, site)
    ]


ODD_VALUES = [None, True, -1, 1e400, 10**40, "", "\0", "x" * 300, [], [None], [{}], {}, {"type": "text"}]


def damaged(value, chance):
    """A copy with one value, at any depth, swapped for one of another type."""
    value = holder = copy.deepcopy(value)
    while isinstance(holder, dict | list) and holder:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[key], dict | list) or chance.random() < 0.2:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
            break
        holder = holder[key]
    return value


@pytest.mark.parametrize("name", [*logs.EVENT_LOGS, "atif", "frontalk"])
def test_any_damaged_log_is_refused_or_wholly_usable(store, name):
    chance, usable = random.Random(name), 0
    for _ in range(40):
        log = (logs.EVENT_LOGS | logs.DOCUMENTS)[name]()
        for _ in range(5):
            log = damaged(log, chance)
        try:
            replay = Replay(store(log if name in logs.EVENT_LOGS else json.dumps(log).encode()))
        except LogError:
            continue
        usable += 1
        assert [step.number for step in replay.steps()] == list(range(1, replay.trajectory.step_count + 1))
        for step in replay.steps():
            Painter(replay.root).step(step)
            assert replay.raw_events(step)
        atif.Trajectory.model_validate_json(b"".join(AtifExport(replay, str)))
    assert usable > 20
