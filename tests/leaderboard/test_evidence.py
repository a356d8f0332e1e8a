import io

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from benchmark.models import Entrant
from benchmark.submissions import set_public
from leaderboard.models import Standing
from replays.models import Trajectory
from tests.leaderboard.cast import enter, give_log


def image(response):
    return Image.open(io.BytesIO(response.getvalue()))


def item_paths(run):
    evaluation = f"/evaluations/{run.evaluations.get().pk}"
    names = ("images/after-1.png", "eval_result.json", "overlay.png?page=01_Home", "step?page=01_Home&anchor=1")
    return [f"{evaluation}/{name}" for name in names]


@pytest.fixture
def run(suite, submitter):
    run = enter(suite, "Secret model", [(1, 0.5, 0, 1)], owner=submitter).runs.get()
    give_log(run)
    return run


def test_a_run_shows_its_reasons_evidence_and_errors_as_text(run, client):
    page = client.get(f"/runs/{run.pk}/").text
    for words in ("Pinned by its test id.", "It is 60 px too low.", "Clicked it", "/next", "404 /api/me", "0.625"):
        assert words in page
    assert "TypeError: &lt;b&gt;x&lt;/b&gt;" in page


@pytest.mark.parametrize(
    ("query", "anchors"),
    [
        ("", [1, 2]),
        ("bonus=1", [1, 2, 3]),
        ("anchor=3", [1, 2, 3]),
        ("verdict=partial", [2]),
        ("verdict=partial&rules=strict", [1, 2]),
        ("verdict=pass&metric=strict", []),
        ("kind=link&page=02_Archive", [2]),
        ("page=none&anchor=x&verdict=y&kind=z&evaluation=w", [1, 2]),
    ],
)
def test_the_url_picks_the_anchors(run, client, query, anchors):
    assert [entry["anchor"].id for entry in client.get(f"/runs/{run.pk}/?{query}").context["anchors"]] == anchors


def test_a_result_without_pictures_is_drawn_on_blank_sheets(suite, client):
    run = enter(suite, "Theirs", [None, 1], origin="published", rules="published").runs.get()
    page = client.get(f"/runs/{run.pk}/")
    assert [(sheet.image, len(sheet.marks)) for sheet in page.context["sheets"]] == [("", 2), ("", 2)]
    assert "No screenshot" in page.text
    assert client.get(f"/runs/{run.pk}/cover").url.endswith("blank.svg")


def test_a_failed_app_and_a_failed_worker_are_told_apart(suite, client):
    failed, errored = enter(suite, "A", [0, "error"]).runs.order_by("pk")
    failed.evaluations.update(failure="The app never loaded.")
    assert "The app never loaded." in client.get(f"/runs/{failed.pk}/").text
    assert "a fault of this site" in client.get(f"/runs/{errored.pk}/").text


def test_downloads_and_thumbnails(run, client):
    evaluation = run.evaluations.get()
    base = f"/evaluations/{evaluation.pk}"
    assert client.get(f"{base}/eval_result.json").json()["summary"]["combined_score_critical"] == 0.625
    overlays = [image(client.get(f"{base}/overlay.png?page=01_Home&rules={rules}")) for rules in ("vista", "strict")]
    assert overlays[0].size == (1000, 700)
    assert overlays[0].tobytes() != overlays[1].tobytes()
    for path in (f"{base}/images/02_Archive.png?thumbnail", f"/tasks/{run.task_id}/images/01_Home?thumbnail"):
        assert image(client.get(path)).size == (360, 225)
    assert default_storage.exists(f"{evaluation.evidence}/02_Archive.png.thumb.webp")


@pytest.mark.parametrize("name", ["images/observations.json.gz", "images/../report-1", "overlay.png?page=x", "other"])
def test_only_what_the_report_names_is_served(run, client, name):
    assert client.get(f"/evaluations/{run.evaluations.get().pk}/{name}").status_code == 404


def test_a_lost_screenshot_is_not_found(run, client):
    evaluation = run.evaluations.get()
    default_storage.delete(f"{evaluation.evidence}/01_Home.png")
    for name in ("images/01_Home.png", "images/01_Home.png?thumbnail", "overlay.png?page=01_Home"):
        assert client.get(f"/evaluations/{evaluation.pk}/{name}").status_code == 404


def test_an_anchor_leads_to_the_step_that_wrote_it_and_back(run, client):
    evaluation = run.evaluations.get()
    for anchor, by, file in ((1, "test id", "nav.html"), (2, "text", "search.html")):
        page = client.get(f"/evaluations/{evaluation.pk}/step?page=01_Home&anchor={anchor}", follow=True)
        assert page.redirect_chain[0][0].startswith(run.trajectory.get_absolute_url())
        assert f"Best match, by {by}" in page.text
        assert f"wrote this element in {file}" in page.text
        assert f"page=01_Home&amp;anchor={anchor}#inspector" in page.text
    page = client.get(f"/evaluations/{evaluation.pk}/step?page=02_Archive&anchor=1", follow=True)
    assert "No step of the log writes this element" in page.text


def test_a_withdrawn_submission_is_gone_for_all_but_its_owner(run, client, submitter, make_account):
    enter(run.task.suite, "Other", [(0, 0, 0, 0)])
    lists = ["/", f"/tasks/{run.task_id}/"]
    lists += [f"/boards/vista/{view}" for view in ("", "?q=secret", "charts/?chart=tasks", "compare/", "export.csv")]
    assert all("Secret model" in client.get(path).text for path in lists)

    set_public(run.submission, False)
    own = [f"/entrants/{run.submission.entrant_id}/", f"/runs/{run.pk}/", f"/runs/{run.pk}/cover", *item_paths(run)]
    own.append(f"/boards/vista/compare/?row={Standing.objects.get(is_public=False).pk}")
    client.force_login(submitter)
    assert all("Secret model" in client.get(path).text for path in lists)
    assert all(client.get(path, follow=True).status_code == 200 for path in own)
    assert "private · would be 1st" in client.get("/boards/vista/").text

    for sign_in in (client.logout, lambda: client.force_login(make_account("stranger"))):
        sign_in()
        assert not any("Secret model" in client.get(path).text for path in lists)
        assert {client.get(path).status_code for path in own} == {404}
        assert len(client.get(f"/tasks/{run.task_id}/").context["unpassed"]) == 4


def test_hidden_anchors_are_for_staff_alone(run, client, submitter, admin_user):
    suite = run.task.suite
    enter(suite, "Other", [0])
    step = client.get(item_paths(run)[-1], follow=True).redirect_chain[0][0]
    suite.hide_items = True
    suite.save()
    pages = [
        f"/runs/{run.pk}/?anchor=1",
        f"/tasks/{run.task_id}/?anchor=1",
        "/boards/vista/compare/?group=01_Home",
        step,
    ]

    client.force_login(submitter)
    assert not any("Opens the archive" in (page := client.get(path).text) or "anchor=1#" in page for path in pages)
    assert {client.get(path).status_code for path in item_paths(run)} == {404}
    assert image(client.get(f"/runs/{run.pk}/cover")).format == "WEBP"
    client.force_login(admin_user)
    assert all("anchor=1#" in client.get(path).text for path in pages)


def test_a_task_lists_its_brief_its_entrants_and_the_anchors_that_nobody_passes(run, client):
    enter(run.task.suite, "Uneven", [(0, 0, 0, 0)], [(0, 1, 0.5, 0)])
    enter(run.task.suite, "Claimed", [1], origin="self")
    page = client.get(f"/tasks/{run.task_id}/")
    assert [(each["label"], each["record"].best) for each in page.context["unpassed"]] == [("Dark mode", 0.5)]
    assert [line["standing"].entrant.model for line in page.context["sections"][0]["lines"]] == [
        "Secret model",
        "Uneven",
    ]
    assert "A search box &lt;search&gt;" in page.text
    assert "<script>alert" not in page.text
    assert 'src="https://example.org' not in page.text


def test_a_thumbnail_keeps_the_sides_of_a_wide_shot(run, client):
    shot, stored = Image.new("RGB", (1440, 500), "red"), io.BytesIO()
    shot.paste("blue", (40, 0, 1400, 500))
    shot.save(stored, "PNG")
    evaluation = run.evaluations.get()
    default_storage.delete(name := f"{evaluation.evidence}/after-1.png")
    default_storage.save(name, stored)
    thumbnail = image(client.get(f"/evaluations/{evaluation.pk}/images/after-1.png?thumbnail"))
    assert thumbnail.size == (360, 225)
    assert all(thumbnail.getpixel((x, 50))[0] > 200 for x in (2, 357))


def test_a_renamed_account_is_renamed_on_the_board(run, client, submitter):
    assert f"by {submitter.username}" in client.get("/boards/vista/").text
    submitter.username = "another-name"
    submitter.save()
    assert "by another-name" in client.get("/boards/vista/").text


def test_a_published_row_lists_the_authors_logs_that_bear_its_names(published, client, submitter):
    for number, (collection, model, version, owner) in enumerate(
        [
            ("same", "claude-opus-4-7-20260101", "2.1.152", None),
            ("same", "claude-opus-4-7-20260101", "2.1.152", None),
            ("older harness", "claude-opus-4-7", "2.1.126", None),
            ("other model", "claude-opus-4-7-1", "2.1.152", None),
            ("a stranger's", "claude-opus-4-7", "2.1.152", submitter),
        ]
    ):
        names = {"collection": collection, "model": model, "harness": "Claude Code", "harness_version": version}
        Trajectory.objects.create(owner=owner, is_public=True, import_key=str(number), folder="x", **names)
    (found,) = client.get(f"/entrants/{Entrant.objects.get(model='Opus 4.7').pk}/").context["log_sets"]
    assert (found.collection, found.size, len(client.get(found.url).context["page"])) == ("same", 2, 2)
