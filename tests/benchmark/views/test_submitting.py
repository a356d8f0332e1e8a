from dataclasses import replace

import pytest
from django.contrib import admin
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from benchmark import submissions
from benchmark.models import Entrant, Submission, Upload
from tests.support.samples import round_files, run_files, zipped

ZIP = zipped(round_files())


def upload(client, data=ZIP):
    return client.post("/submit/", {"archive": SimpleUploadedFile("my <runs>.zip", data)})


@pytest.fixture
def signed_in(client, small_suite, submitter):
    client.force_login(submitter)
    return client


def test_the_report_offers_details_to_correct(signed_in):
    report = upload(signed_in).url
    assert 'value="Test model"' in signed_in.get(report).text
    assert not Submission.objects.exists()
    assert "required" in str(signed_in.post(report, {"model": " "}).context["form"].errors)

    page = signed_in.post(report, {"model": "<b>Mine</b>", "effort": "High"}, follow=True).text
    assert "&lt;b&gt;Mine" in page and "<b>Mine" not in page and "<runs>" not in page
    signed_in.post(report, {"model": "A second click"})
    submission = Submission.objects.get()
    assert (submission.is_public, submission.entrant.effort, submission.runs.count()) == (False, "High", 3)
    assert b"".join(signed_in.get(f"/submissions/{submission.pk}/archive.zip").streaming_content) == ZIP


def test_discarding_leaves_nothing(signed_in, django_capture_on_commit_callbacks):
    report = upload(signed_in).url
    archive = Upload.objects.get().archive.name
    with django_capture_on_commit_callbacks(execute=True):
        signed_in.post(f"{report}discard/")
    assert not default_storage.exists(archive)


def test_nobody_adds_rounds_to_anothers_row(submit_files, make_account):
    first, second, theirs = submit_files(), submit_files(), submit_files(owner=make_account("other"))
    assert first.entrant == second.entrant != theirs.entrant
    assert Entrant.objects.filter(model="Test model").count() == 2


def test_uploads_an_hour_count_refused_ones_too(signed_in, settings):
    settings.LIMITS = replace(settings.LIMITS, uploads_per_hour=2)
    assert [upload(signed_in, data).status_code for data in (b"junk", ZIP, ZIP)] == [400, 302, 429]


def test_the_quota_counts_only_real_attempts(signed_in, submit_files, settings):
    settings.LIMITS = replace(settings.LIMITS, runs_per_day=4)
    early = upload(signed_in).url
    first = submit_files()
    assert "you have 1 left of 4" in upload(signed_in).text
    assert "you have 1 left of 4" in signed_in.post(early, {"model": "m"}).text
    submissions.cancel(first)
    assert signed_in.post(early, {"model": "m"}).status_code == 302
    assert "you have 1 left of 4" in signed_in.post(f"/submissions/{first.pk}/retry/", follow=True).text


def test_large_bodies_are_judged_by_their_declared_length(client, submitter):
    def post(path, length):
        return client.generic("POST", path, b"x", CONTENT_LENGTH=str(length)).status_code

    assert post("/accounts/login/", 10 << 20) == 403
    client.force_login(submitter)
    assert post("/submit/", 3 << 30) == 413


def test_an_upload_needs_the_csrf_token(small_suite, submitter):
    client = Client(enforce_csrf_checks=True)
    client.force_login(submitter)
    assert upload(client).status_code == 403
    client.get("/submit/")
    fields = {"archive": SimpleUploadedFile("a.zip", ZIP), "csrfmiddlewaretoken": client.cookies["csrftoken"].value}
    assert client.post("/submit/", fields).status_code == 302


def test_every_admin_page_opens_and_deletes_whole(submit_files, admin_client, rq_queue):
    submission = submit_files()
    for model in admin.site._registry:
        listing = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert admin_client.get(listing).status_code == 200, listing
        if model._meta.managed and (first := model._default_manager.first()):
            assert admin_client.get(f"{listing}{first.pk}/change/").status_code == 200, listing
    admin_client.post(f"/admin/benchmark/submission/{submission.pk}/delete/", {"post": "yes"})
    assert not Submission.objects.exists() and not Entrant.objects.exists()
    admin_client.post(f"/admin/auth/user/{submit_files().owner_id}/delete/", {"post": "yes"})
    assert not Submission.objects.exists()


def test_a_new_account_can_neither_publish_nor_hoard(client, submit_files, make_account):
    client.force_login(newcomer := make_account("newcomer", approved=False))
    for _ in range(5):
        upload(client)
    assert Upload.objects.count() == 3
    submission, *_ = (submit_files(owner=newcomer) for _ in range(3))
    assert "wait for staff" in upload(client).text
    assert "once staff have approved it" in client.post(f"/submissions/{submission.pk}/publish/", follow=True).text
    assert not Submission.objects.filter(is_public=True).exists()


def test_a_round_without_apps_stays_in_the_row_of_the_others(submit_files):
    submission = submit_files(round_files() | run_files("1_notes", folder="r2", page=None))
    assert submission.entrant.standings.count() == 1
