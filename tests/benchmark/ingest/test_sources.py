import shutil
import subprocess

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from PIL import Image

from benchmark.models import Origin, PublishedResult, Run, Suite, Task
from replays.models import Trajectory
from tests.support.samples import TASKS, write_tasks

pytestmark = pytest.mark.django_db
PUBLISHED_SET = "_runs_cursor_grok4.6_high_3x"


def ingest(source):
    call_command("ingest", str(source))


def test_images_added_later_join_the_same_suite(tmp_path):
    ingest(tasks := write_tasks(tmp_path / "tasks"))
    assert [task.images for task in Task.objects.all()] == [{}, {}, {}]
    (tasks / "1_notes/pages").mkdir()
    Image.new("RGB", (800, 600)).save(tasks / "1_notes/pages/01_Home.png")
    ingest(tasks)
    ingest(write_tasks(tmp_path / "copy without images"))
    assert [task.name for task in Suite.objects.get().tasks.all()] == list(TASKS)
    assert default_storage.exists(Task.objects.get(name="1_notes").images["01_Home"])


def test_an_edited_task_makes_another_suite(tmp_path):
    ingest(tasks := write_tasks(tmp_path / "tasks"))
    (tasks / "1_notes/description.md").write_text("# Notes")
    ingest(tasks)
    first, second = Suite.objects.order_by("pk")
    assert (first.slug, second.slug) == ("vista", f"vista-{second.checksum[:8]}")


def test_a_git_url(tmp_path):
    write_tasks((repository := tmp_path / "repository") / "tasks")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add tasks"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    ingest(repository.as_uri())
    assert Task.objects.count() == 3
    with pytest.raises(CommandError, match="could not clone"):
        ingest((tmp_path / "nothing").as_uri())


def test_a_missing_path(tmp_path):
    with pytest.raises(CommandError, match="does not exist"):
        ingest(tmp_path / "nothing")


def test_published_runs_become_the_evidence_behind_their_row(shared_data, tmp_path, client, capsys):
    for run in ("r1_6_chat_c4_cursor", "r1_4_forum_c4_cursor"):
        shutil.copytree(shared_data / "trajectories" / PUBLISHED_SET / run, tmp_path / "all" / PUBLISHED_SET / run)
    ingest(tmp_path / "all")
    assert "Ingest VISTA's tasks, then this folder again" in capsys.readouterr().out
    ingest(shared_data / "vista/tasks")
    for source in (f"all/{PUBLISHED_SET}/r1_6_chat_c4_cursor", "all", "all"):
        ingest(tmp_path / source)

    assert (Run.objects.count(), Trajectory.objects.filter(is_public=True).count()) == (2, 1)
    run = Run.objects.get(task__name="6_chat", round=1, submission__origin=Origin.PUBLISHED)
    assert run.submission.entrant == PublishedResult.objects.get(entrant__model="Grok 4.6").entrant
    assert run.evaluations.get().metrics["score"] == pytest.approx(0.492, abs=0.001)
    assert run.trajectory == Trajectory.objects.get()
    assert len(client.get(f"/api/runs/{run.pk}").json()["items"]) == 75


def test_results_that_are_no_published_rows_are_left_out(shared_data, tmp_path, capsys):
    ingest(shared_data / "vista/tasks")
    source = shared_data / "trajectories" / PUBLISHED_SET / "r1_4_forum_c4_cursor"
    shutil.copytree(source, tmp_path / "all/_runs_unheard_of/r1_4_forum_c4")
    ingest(tmp_path / "all")
    assert "_runs_unheard_of: results left out" in capsys.readouterr().out
    assert not Run.objects.exists()
