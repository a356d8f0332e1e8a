"""Walks every route. To a stranger, a site with a private submission must look exactly as it does without it."""

import re
from itertools import product

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import get_resolver

from anchorboard.demo.dialogue.loading import load_dialogue_demo
from benchmark import submissions
from benchmark.intake import uploads
from benchmark.models import ApiToken, Approval, Entrant, Submission, Upload
from benchmark.storage import list_folder
from leaderboard.exports import EXPORTS
from leaderboard.models import Standing
from tests.support.samples import WORKING, log, run_files, zipped

SECRET = "Hushhush"
# They differ with every request.
TOKENS = re.compile(rb'(csrfmiddlewaretoken" value="|csrf-token=")[^"]*')


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + re.sub(r"\(\?P<(\w+)>(?:[^()]|\([^()]*\))*\)", r"<\1>", str(entry.pattern)).strip("^$")
        if hasattr(entry, "url_patterns"):
            yield from routes(entry, route)
        else:
            yield route


def addresses(values):
    """Each route, with every value that its parameters could take. An unknown parameter fails the test."""
    for route in routes():
        parts = re.split(r"<(?:\w+:)?(\w+)>", f"/{route}")
        is_admin = route.startswith("admin/")
        choices = [
            [part] if index % 2 == 0 else values["pk"][:1] if is_admin else values[part]
            for index, part in enumerate(parts)
        ]
        yield from ("".join(map(str, choice)) for choice in product(*choices))


def seen_by(client, urls):
    pages = {}
    for url in urls:
        response = client.get(url)
        pages[url] = (response.status_code, response.get("Location"), TOKENS.sub(b"", response.getvalue()))
    return pages


def client_of(user):
    client = Client(headers={"Authorization": f"Bearer {ApiToken.issue(user, 'walk')}"})
    client.force_login(user)
    return client


def test_no_route_shows_or_changes_anything_of_a_private_submission(submit_files, score_runs, make_account, rq_queue):
    owner, other = make_account(f"{SECRET}-lab", approved=True), make_account("other")
    public = submit_files(
        run_files("1_notes", page=WORKING.replace("100px;top", "140px;top")), owner=make_account("open")
    )
    files = run_files("1_notes", model=SECRET, page=WORKING + SECRET, events=log(said=SECRET))
    private = submit_files(files, owner=owner, name=f"{SECRET}.zip")
    score_runs(public.runs.get(), run := private.runs.get())
    submissions.set_public(public, True)
    # Withdrawn after it was seen, so that whatever was cached is tested too.
    submissions.set_public(private, True)
    draft = uploads.receive(owner, SimpleUploadedFile(f"{SECRET}.zip", zipped(files)))
    evaluation = run.evaluations.get()
    evidence = [name.rpartition("/")[2] for name in list_folder(evaluation.evidence)[1]]
    keys = [private.pk, run.pk, evaluation.pk, run.trajectory_id, private.entrant_id, draft.pk, run.task_id, owner.pk]
    values = {
        "pk": sorted(set(keys)),
        "id": [private.pk, run.pk],
        "slug": ["vista"],
        "extension": list(EXPORTS),
        "number": [1],
        "name": [*evidence, "overlay.png", "eval_result.json", "image-1.png", "01_Home"],
        "action": ["publish", "withdraw", "cancel", "retry", "judge"],
        "token": ["x"],
        "label": ["app"],
        "ticket": [f"{run.pk}-app", f"{run.pk}-app-{owner.pk}-0"],
        "file": ["index.html"],
        "key": ["0" * 64],
        "group": ["01_Home"],
        "item": [1],
    }
    plain = list(dict.fromkeys(addresses(values)))
    rows = "&".join(f"{key}={pk}" for pk in Standing.objects.values_list("pk", flat=True) for key in ("row", "with"))
    queries = ["", f"?q=hush&page=01_Home&{rows}"]
    urls = [url + query for url in plain for query in queries[: 1 if url.startswith("/admin") else 2]]
    seen_by(Client(), urls)
    submissions.set_public(private, False)

    strangers = {"anonymous": Client(), "another user": client_of(other)}
    with_it = {name: seen_by(client, urls) for name, client in strangers.items()}
    assert sum(SECRET.encode() in page for *_, page in seen_by(client_of(owner), urls).values()) > 20
    for name, pages in with_it.items():
        assert [url for url, (*_, page) in pages.items() if SECRET.encode() in page] == [], name

    before = list(Submission.objects.filter(pk=private.pk).values("is_public", "runs__status", "runs__trajectory"))
    Approval.objects.filter(user=owner).delete()
    for url in plain:
        for client in (Client(), client_of(other)) if not url.startswith("/admin") else ():
            for response in (client.post(url, {"model": "x"}), client.delete(url)):
                assert SECRET.encode() not in response.getvalue()
    assert list(Submission.objects.filter(pk=private.pk).values(*before[0])) == before
    assert Upload.objects.exists() and not Approval.objects.filter(user=owner).exists()

    with_it["another user"] = seen_by(strangers["another user"], urls)
    owner.delete()
    for name, client in strangers.items():
        without_it = seen_by(client, urls)
        assert [url for url in urls if with_it[name][url] != without_it[url]] == [], name


@pytest.mark.full
def test_no_route_shows_anything_of_a_private_dialogue(make_account):
    load_dialogue_demo()
    private, owner = Submission.objects.latest("pk"), make_account(f"{SECRET}-lab")
    Submission.objects.filter(pk=private.pk).update(owner=owner)
    Entrant.objects.filter(pk=private.entrant_id).update(owner=owner, model=SECRET)
    private.refresh_from_db()
    run = private.runs.get()
    evaluation, episode = run.evaluations.get(), run.episodes.latest("pk")
    assert Client().get(f"/runs/{run.pk}/episodes/{episode.key}/", follow=True).status_code == 200
    episode.refresh_from_db()
    evidence = [name.rpartition("/")[2] for name in list_folder(evaluation.evidence)[1]]
    values = {
        "pk": sorted({private.pk, run.pk, evaluation.pk, episode.trajectory_id, private.entrant_id, run.task_id}),
        "id": [private.pk, run.pk],
        "slug": [private.suite.slug],
        "extension": list(EXPORTS),
        "number": [1],
        "name": evidence[:2],
        "action": ["judge"],
        "token": ["x"],
        "label": ["0"],
        "ticket": [f"{run.pk}-0"],
        "file": ["index.html"],
        "key": [episode.key],
        "group": ["0"],
        "item": [0],
    }
    rows = "&".join(f"{key}={pk}" for pk in Standing.objects.values_list("pk", flat=True) for key in ("row", "with"))
    plain = [url for url in dict.fromkeys(addresses(values)) if not url.startswith("/admin")]
    urls = [url + query for url in plain for query in ("", f"?q=hush&episode={episode.key}&{rows}")]
    submissions.set_public(private, True)
    assert sum(SECRET.encode() in page for *_, page in seen_by(Client(), urls).values()) > 10
    submissions.set_public(private, False)

    strangers = [Client(), client_of(make_account("other"))]
    with_it = [seen_by(client, urls) for client in strangers]
    assert strangers[1].post(f"/runs/{run.pk}/inquire/0/0/").status_code == 404
    owner.delete()
    for client, pages in zip(strangers, with_it, strict=True):
        without_it = seen_by(client, urls)
        assert [url for url in urls if pages[url] != without_it[url]] == []
