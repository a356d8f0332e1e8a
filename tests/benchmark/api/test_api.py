import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from anchorboard.api import BoardOut
from benchmark.ingest.figures import load_shipped_figures
from benchmark.models import ApiToken, Submission, Suite, Upload
from tests.support.samples import log, run_files, zipped

KEY = "sk-ant-api03-" + "a1B2" * 20
FILES = run_files("1_notes") | run_files("2_timer", page=None, events=log(said=f"My key is {KEY}"))


@pytest.fixture
def api(small_suite, submitter):
    return Client(headers={"Authorization": f"Bearer {ApiToken.issue(submitter, 'test')}"}, enforce_csrf_checks=True)


def submit(api, data=None, **fields):
    return api.post("/api/submissions", {"archive": SimpleUploadedFile("runs.zip", data or zipped(FILES)), **fields})


def test_a_token_is_shown_once_stored_hashed_and_revocable(client, submitter):
    client.force_login(submitter)
    secret = re.search(r'id="secret">([^<]+)', client.post("/accounts/tokens/", {"name": "CI"}).text)[1]
    assert secret not in client.get("/accounts/tokens/").text + str(ApiToken.objects.values().get())
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/me").json()["username"] == "submitter"
    assert client.get("/api/me").status_code == 401, "a session is no token"
    client.post(f"/accounts/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert script.get("/api/me").status_code == script.get("/api/boards").status_code == 401


def test_a_rounds_total_says_how_many_tasks_it_lacks(api, score_runs, client, submitter):
    number = submit(api, zipped(run_files("1_notes"))).json()["id"]
    score_runs(Submission.objects.get().runs.get())
    status = api.get(f"/api/submissions/{number}").json()
    (total,), (run,) = status["rounds"], status["runs"]
    assert (total["missing_tasks"], total["metrics"]["score"]) == (2, pytest.approx(run["metrics"]["score"] / 3))
    client.force_login(submitter)
    assert "2 missing tasks count 0" in client.get(f"/submissions/{number}/").text


def test_submit_follow_read_and_delete(api, score_runs, client):
    created = submit(api, effort="High").json()
    assert created["entrant"] == {
        "model": "Test model",
        "harness": "Claude Code",
        "harness_version": "2.1.0",
        "effort": "High",
    }
    assert (created["state"], len(created["warnings"])) == ("queued", 2)
    path = f"/api/submissions/{created['id']}"
    score_runs(run := Submission.objects.get().runs.get(task__name="2_timer"))
    assert [run["state"] for run in api.post(f"{path}/cancel").json()["runs"]] == ["cancelled", "scored"]
    assert api.post(f"{path}/retry").json()["state"] == api.get("/api/submissions").json()[0]["state"] == "queued"

    assert api.post(f"{path}/publish").json()["is_public"]
    detail = client.get(f"/api/runs/{run.pk}").json()
    assert (detail["metrics"]["score"], [item["kind"] for item in detail["items"]]) == (0, ["field", "toggle"])
    assert detail["failure"]
    steps = client.get(f"/api/runs/{run.pk}/steps")
    assert "My key is" in steps.text and KEY not in steps.text
    assert [json.loads(step["arguments"]) for step in steps.json()["steps"] if "tool" in step] == [{"command": "ls"}]
    last = client.get(f"/api/runs/{run.pk}/steps", {"start": steps.json()["count"], "limit": 9}).json()["steps"]
    assert last == steps.json()["steps"][-1:]
    Suite.objects.update(hide_items=True)
    assert api.get(f"/api/runs/{run.pk}").json()["items"] is None

    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404


@pytest.mark.parametrize(
    ("data", "fields", "cause"),
    [
        (b"hello", {}, "not a zip"),
        (zipped({"1_notes/index.html": ""}), {}, "The entrant's model: This field is required"),
        (None, {"effort": "x" * 99}, "at most 30 characters"),
        (None, {"publish": "perhaps"}, "publish: "),
    ],
    ids=["no zip", "no model", "long detail", "wrong type"],
)
def test_a_refusal_names_its_cause_and_keeps_nothing(api, data, fields, cause):
    response = submit(api, data, **fields)
    assert response.status_code == 400
    assert cause in response.json()["problems"][0]
    assert not Upload.objects.exists() and not Submission.objects.exists()


def test_boards_match_their_schema_and_need_no_token(db, client):
    load_shipped_figures()
    assert {board["slug"] for board in client.get("/api/boards").json()} == {"vista", "frontalk"}
    top = BoardOut.model_validate(client.get("/api/boards/vista").json()).rows[0]
    assert (top.rank, top.model) == (1, "Grok 4.6")
    assert client.get("/api/boards/nothing").json()["problems"]


def test_the_reference_page_needs_no_other_host(db, client):
    assert "http" not in client.get("/api/docs").text
    assert "/api/runs/{id}/steps" in client.get("/api/openapi.json").json()["paths"]
