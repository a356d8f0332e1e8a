import io
import zipfile

import atif
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from replays import links, urls
from replays.models import Trajectory
from replays.views import upload
from tests.replays import logs

KEY = "sk-ant-api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1"


@pytest.fixture
def people(django_user_model):
    return {
        name: django_user_model.objects.create_user(name, is_staff=name == "staff")
        for name in ("owner", "other", "staff")
    }


def addresses(trajectory, step):
    """Every route that shows something of a trajectory, in each of its forms."""
    values = {"pk": trajectory.pk, "number": step, "name": "image-1.png"}
    for route in urls.urlpatterns:
        if "pk" in (names := route.pattern.regex.groupindex):
            url = reverse(f"replays:{route.name}", kwargs={name: values[name] for name in names})
            for query in ("", "&view=raw&all=1", "&view=files", "&part=step", "&part=viewer&q=e", "&part=later"):
                yield f"{url}?file=index.html{query}"


def body(response):
    data = b"".join(response.streaming_content) if response.streaming else response.content
    if data[:2] == b"PK":
        archive = zipfile.ZipFile(io.BytesIO(data))
        return b"".join(archive.read(name) for name in archive.namelist())
    return data


def listed(response):
    return [row.number for row in response.context["rows"]]


@pytest.mark.parametrize(("who", "is_allowed"), [(None, False), ("other", False), ("owner", True), ("staff", True)])
def test_a_private_replay_is_its_owner_s_and_staff_s(client, store, people, who, is_allowed):
    trajectory = store(logs.claude(), title="Hidden run", owner=people["owner"], is_public=False, is_lone_upload=True)
    if who:
        client.force_login(people[who])
    for url in addresses(trajectory, 5):
        response = client.get(url)
        assert response.status_code in ((200,) if is_allowed else (404, 302)), url
        assert not is_allowed or "/delete/" in url or "private" in response["Cache-Control"]
    page = client.get("/replays/").content
    assert (b"Hidden run" in page, b"claude-haiku" in page) == (is_allowed, is_allowed)


def test_no_route_gives_out_a_key_or_a_home_folder(client, store):
    page = f"<p>{KEY} /Users/marguerite/notes</p>"
    image = [{"type": "image", "source": {"data": logs.PNG_BASE64}}, {"type": "text", "text": KEY}]
    trajectory = store(logs.claude_log(("Write", {"file_path": "index.html", "content": page}, image)))
    everything = b"".join(body(client.get(url)) for url in addresses(trajectory, 1))
    assert b"<p>REDACTED /Users/user/notes</p>" in everything
    assert KEY[-12:].encode() not in everything
    assert b"marguerite" not in everything
    assert listed(client.get(trajectory.get_absolute_url(), {"q": KEY[-12:]})) == []


@pytest.mark.parametrize("name", logs.ALL)
def test_every_step_of_every_format_draws(client, store, name):
    trajectory = store(logs.ALL[name])
    assert b"A run" in client.get(trajectory.get_absolute_url()).content
    for number in range(1, trajectory.step_count + 1):
        for view in ("", "files", "raw"):
            response = client.get(trajectory.step_url(number), {"view": view, "part": "step"})
            assert f'data-number="{number}"'.encode() in response.content
    atif.Trajectory.model_validate_json(body(client.get(reverse("replays:atif", args=[trajectory.pk]))))


@pytest.mark.parametrize(
    ("query", "steps", "following"),
    [
        ("show=write&show=failure", [5, 6, 7, 9], 6),
        ("agent=8", [8, 9], 9),
        ("q=shop&show=write", [5, 6], 6),
        ("q=nowhere", [], None),
        ("show=x&agent=²&skip=-1&view=x", list(range(1, 12)), 2),
    ],
)
def test_filters_choose_the_steps_and_what_comes_next(client, store, query, steps, following):
    response = client.get(f"{store(logs.claude()).get_absolute_url()}?{query}")
    assert (listed(response), response.context["next"]) == (steps, following)


def test_a_long_log_is_listed_in_pieces(client, store):
    trajectory = store([logs.claude_init(), *(logs.claude_text(f"Step {number}") for number in range(1, 301))])
    assert listed(client.get(trajectory.step_url(200))) == list(range(185, 230))
    assert listed(client.get(trajectory.step_url(184), {"part": "earlier"})) == list(range(125, 185))
    assert listed(client.get(trajectory.step_url(290), {"part": "later"})) == list(range(290, 301))
    assert client.get(trajectory.get_absolute_url(), {"step": 999}).url == trajectory.step_url(300)


def test_a_huge_step_shows_its_ends_and_gives_the_rest_on_request(client, store):
    output = "first\n" + "filler\n" * 100_000 + "middle\n" + "filler\n" * 100_000 + "last"
    url = store(logs.claude_log(("Bash", {"command": "make"}, output))).step_url(1)
    page = client.get(url).content
    assert [word in page for word in (b">first<", b">middle<", b">last<", b"Much left out")] == [
        True,
        False,
        True,
        True,
    ]
    assert b">middle<" in client.get(url, {"q": "middle", "part": "step"}).content
    assert output.encode() in body(client.get(f"{url}text"))


def test_what_is_not_there_is_not_found(client, store):
    base = store(logs.claude()).get_absolute_url()
    for rest in ("0/", "12/", "12/files.zip", "4/file?file=index.html", "image-2.png", "5/file?file=../x"):
        assert client.get(base + rest).status_code == 404, rest
    assert b"stops before its first step" in client.get(store([logs.claude_init()]).get_absolute_url()).content


def test_a_higher_layer_adds_links(client, store, monkeypatch):
    monkeypatch.setattr(links, "PROVIDERS", [])
    links.register(lambda request, trajectory: [links.Link("The run", "/run/"), links.Link("<Buy>", "/anchor/", 5)])
    trajectory = store(logs.claude())
    assert b'href="/run/"' in client.get(trajectory.step_url(1)).content
    assert [b"&lt;Buy&gt;" in client.get(trajectory.step_url(number)).content for number in (4, 5)] == [False, True]


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("", "kimi codex claude-code"),
        ("harness=Codex", "codex"),
        ("q=HAIKU+code", "claude-code"),
        ("sort=tokens", "codex claude-code kimi"),
        ("sort=-tokens", "claude-code codex kimi"),
        ("sort=model", "claude-code kimi codex"),
        ("q=%00&page=x&sort=-", "kimi codex claude-code"),
    ],
)
def test_the_list_filters_and_sorts_with_unknowns_last(client, store, query, titles):
    for name in ("claude-code", "codex", "kimi"):
        store(logs.ALL[name], title=name)
    assert [trajectory.title for trajectory in client.get(f"/replays/?{query}").context["page"]] == titles.split()


def send(client, data, **fields):
    return client.post("/replays/upload/", {"log": SimpleUploadedFile("my.json", data), **fields})


def test_a_lone_upload_is_private_and_its_owner_can_delete_it(client, people):
    assert send(client, logs.ALL["frontalk"]).url.startswith("/accounts/login/")
    client.force_login(people["owner"])
    response = send(client, logs.ALL["frontalk"], images=[SimpleUploadedFile("screenshot1.png", logs.png())])
    trajectory = Trajectory.objects.get()
    assert (response.url, trajectory.title, trajectory.is_public) == (trajectory.get_absolute_url(), "my.json", False)
    assert client.get(f"{response.url}image-1.png").content == logs.png()
    client.post(f"{response.url}delete/")
    assert not Trajectory.objects.exists()


def test_only_a_lone_upload_is_deleted_here_and_only_by_its_owner(client, store, people):
    of_a_run = store(logs.claude(), owner=people["other"])
    anothers = store(logs.claude(), owner=people["owner"], is_lone_upload=True)
    client.force_login(people["other"])
    assert [client.post(f"{item.get_absolute_url()}delete/").status_code for item in (of_a_run, anothers)] == [404, 404]


def test_a_bad_upload_names_its_cause(client, people, monkeypatch):
    monkeypatch.setattr(upload, "UPLOADS_AN_HOUR", 1)
    client.force_login(people["owner"])
    assert b"The log is empty" in send(client, b"").content
    assert b"not a log in a known format" in send(client, b'{"a": 1}').content
    assert send(client, logs.TRANSCRIPT).status_code == 302
    assert b"in the last hour" in send(client, logs.TRANSCRIPT).content
