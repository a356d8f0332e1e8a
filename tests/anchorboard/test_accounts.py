import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from anchorboard.signin import first_administrator, signin_path
from benchmark.models import is_approved
from tests.support.servers import Site

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"


def sign_up(client, name="newcomer"):
    return client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def test_signing_up_needs_no_mail_and_grants_no_approval(client, mailoutbox):
    sign_up(client)
    assert get_user(client).username == "newcomer"
    assert not is_approved(get_user(client)) and not mailoutbox
    client.post("/accounts/logout/")
    assert not get_user(client).is_authenticated
    client.post("/accounts/login/", {"login": "Newcomer", "password": PASSWORD})
    assert get_user(client).is_authenticated


def test_signing_up_can_be_closed(client, settings):
    settings.SIGNUP_IS_OPEN = False
    sign_up(client)
    assert not User.objects.exists()


def test_guessing_passwords_is_cut_short_on_the_admins_form_too(client):
    User.objects.create_superuser("host", password=PASSWORD)
    for _ in range(6):
        client.post("/accounts/login/", {"login": "host", "password": "guess"})
    client.post("/accounts/login/", {"login": "host", "password": PASSWORD})
    client.post("/admin/login/", {"username": "host", "password": PASSWORD})
    assert not get_user(client).is_authenticated


def test_the_first_administrators_link_works_once(client):
    User.objects.create_user("admin")
    link = signin_path(first_administrator())
    client.get(link[:-2] + "x/")
    assert not get_user(client).is_authenticated
    client.get(link)
    assert get_user(client).is_superuser and get_user(client).username == "admin1"
    (late := Client()).get(link)
    assert not get_user(late).is_authenticated
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert first_administrator() is None


def test_a_link_lets_someone_replace_a_lost_password(client, capsys):
    User.objects.create_user("forgetful", password="gone")
    call_command("signin", "forgetful")
    client.get(capsys.readouterr().out.strip().removeprefix("http://127.0.0.1:8000"))
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)


def test_github_is_offered_only_when_configured(client, settings):
    assert "GitHub" not in client.get("/accounts/login/").text
    assert client.post("/accounts/github/login/").status_code == 404
    settings.SOCIALACCOUNT_PROVIDERS = {"github": {"APP": {"client_id": "the-id", "secret": "the-secret"}}}
    assert "Continue with GitHub" in client.get("/accounts/login/").text
    assert client.post("/accounts/github/login/").url.startswith("https://github.com/login/oauth/authorize?client_id=")


def test_no_page_may_run_inline_or_foreign_scripts(client):
    policy = dict(rule.split(" ", 1) for rule in client.get("/submit/")["Content-Security-Policy"].split("; "))
    assert policy.get("script-src", policy["default-src"]) == "'self'"
    assert policy["object-src"] == policy["base-uri"] == policy["frame-ancestors"] == "'none'"


def test_health_names_the_part_that_is_down(client, request):
    down = client.get("/health/")
    assert (down.status_code, down.json()["queue"], down.json()["database"]) == (503, False, True)
    request.getfixturevalue("rq_queue")
    assert client.get("/health/").status_code == 200


def test_the_deployment_check_is_clean_and_migrations_are_current(tmp_path):
    site = Site(tmp_path, ANCHORBOARD_URL="https://board.example.org")
    assert "no issues" in site.command("check", "--deploy", "--fail-level=WARNING").stdout
    call_command("makemigrations", check=True, dry_run=True)
