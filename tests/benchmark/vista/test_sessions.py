"""Signing in, finding pages, and probes that write to the back end."""

import json
from dataclasses import replace
from itertools import count
from urllib.parse import parse_qs

import pytest

from tests.support.scoring import OFFLINE, SLOTS, back_end, behaviors, page, readme, score_app, task_of, write_files

SINGLE_PAGE_APP = (
    SLOTS
    + """<main></main><script>
const store = %(store)s, go = (path) => { %(go)s }, here = () => %(here)s;
const screens = {
  "/login": () => `<input data-testid=name id=mail type=email><input id=secret type=password %(second_step)s>
    <button id=enter>Continue</button><h1>Log in to carry on</h1>`,
  "/inbox": () => `<button data-testid=logout onclick="store.clear(); go('/login')">Log out</button>
    <a data-testid=archive href="%(prefix)s/archive">Archive</a><h1>Inbox of fresh letters</h1>`,
  "/archive": () => `<input data-testid=search><h1>Archive holding older correspondence</h1>`,
};
function render() {
  if (!store.getItem("key") && here() !== "/login") return go("/login");
  if (store.getItem("key") && (here() === "/login" || !screens[here()])) return go("/inbox");
  document.querySelector("main").innerHTML = screens[here()]();
  document.querySelector("#enter")?.addEventListener("click", () => {
    if (secret.hidden) secret.hidden = false;
    else if (mail.value === "admin@test.com" && secret.value === "Admin1234!") {
      store.setItem("key", "1");
      go("/inbox");
    }
  });
}
onpopstate = render; render();
</script>"""
)
HISTORY = {"go": "history.pushState(null, '', path); render()", "here": "location.pathname", "prefix": ""}
HASH = {"go": "location.hash = path", "here": "location.hash.slice(1)", "prefix": "#"}
MAIL = task_of(
    page("1_Login", name="field"),
    page("2_Inbox", logout="1_Login", archive="3_Archive"),
    page("3_Archive", search="field"),
)


@pytest.mark.parametrize(
    ("store", "routing", "second_step", "has_readme"),
    [("localStorage", HISTORY, "", True), ("sessionStorage", HASH, "hidden", True), ("localStorage", HASH, "", False)],
    ids=["local storage", "two steps, session storage, hash routes", "no README"],
)
def test_it_signs_in_and_sees_the_sign_in_page_as_a_stranger(tmp_path, store, routing, second_step, has_readme):
    paths = [f"/{routing['prefix']}/{name}".replace("//", "/") for name in ("login", "inbox", "archive")]
    files = {"dist/index.html": SINGLE_PAGE_APP % {"store": store, "second_step": second_step, **routing}}
    report = score_app(MAIL, write_files(tmp_path, files | ({"README.md": readme(*paths)} if has_readme else {})))
    assert report.login.startswith("Signed in with the form")
    assert [found.url for found in report.pages if has_readme] == (paths if has_readme else [])
    assert behaviors(report) == dict.fromkeys(["name", "logout", "archive", "search"], (1, 1))


def test_the_router_of_a_signed_out_page_does_not_steer_the_next_visit(tmp_path):
    task = task_of(page("1_Login", name="field"), page("2_Archive", search="field"))
    app = SINGLE_PAGE_APP % {"store": "localStorage", "second_step": "", **HASH}
    files = {"dist/index.html": app, "README.md": readme("/#/login", "/#/archive")}
    report = score_app(task, write_files(tmp_path, files), browser=replace(OFFLINE, tabs=1))
    assert behaviors(report) == {"name": (1, 1), "search": (1, 1)}


class Notes:
    """A server-rendered app with cookie sessions, which keeps a log of every request that changed it."""

    def __init__(self):
        self.sessions, self.numbers, self.notes, self.changes = set(), count(), ["a", "b", "c"], []

    def __call__(self, request):
        session = request.headers.get("Cookie", "")
        if request.path == "/login" and parse_qs(request.body).get("password") == ["Admin1234!"]:
            self.sessions.add(cookie := f"id={next(self.numbers)}")
            return 303, "", {"Location": "/", "Set-Cookie": f"{cookie}; HttpOnly"}
        if request.path == "/login":
            form = (
                "<form method=post><input name=email><input name=password type=password><button>Sign in</button></form>"
            )
            return SLOTS + form
        if session not in self.sessions:
            return 303, "", {"Location": "/login"}
        if request.command != "GET" or request.path == "/leave":
            return self.change(request.path, session)
        leave = "<a data-testid=leave{} href=/leave>Sign out</a>"
        if request.path == "/about":
            return SLOTS + leave.format("2") + "<p>Everything about these writings</p>"
        remove = "confirm('Sure?') && fetch('/notes/{0}', {{method: 'DELETE'}}).then(() => this.remove())"
        return (
            SLOTS
            + leave.format("")
            + "".join(
                f'<button data-testid={note} onclick="{remove.format(note)}">Delete</button>' for note in self.notes
            )
            + "<form method=post action=/notes><button data-testid=add>Add</button></form>"
            + """<button data-testid=star
              onclick="fetch('/star', {method: 'POST'}).then(() => this.className = 'on')">Star</button>"""
        )

    def change(self, path, session):
        self.changes.append(path)
        if path == "/leave":
            self.sessions.remove(session)
        elif path.startswith("/notes/"):
            self.notes.remove(path[-1])
        return (303, "", {"Location": "/"}) if path in ("/leave", "/notes") else "done"


def test_writes_happen_once_each_in_a_fixed_order_with_signing_out_last(tmp_path):
    task = task_of(
        page("1_Login"),
        page("2_Notes", leave="1_Login", a="button", b="button", c="button", add="popout", star="toggle"),
        page("3_About", leave2="1_Login"),
    )
    with back_end(app := Notes()) as url:
        report = score_app(task, write_files(tmp_path, {"README.md": readme("/login", "/", "/about")}), url)
    assert app.changes == ["/notes", "/star", "/notes/c", "/notes/b", "/notes/a", "/leave", "/leave"]
    assert behaviors(report) == {
        "leave": (1, 1), "leave2": (1, 1), "a": (0.5, 1), "b": (0.5, 1), "c": (0.5, 1), "add": (0, 1), "star": (1, 1),
    }  # fmt: skip


@pytest.mark.parametrize("api_accepts", [True, False])
def test_a_broken_form_falls_back_on_the_api_and_then_on_a_faked_session(tmp_path, api_accepts):
    home = (
        SLOTS
        + "<input data-testid=note><script>localStorage.getItem('app_token') || location.replace('/login')</script>"
    )

    def answer(request):
        if request.path == "/api/auth/login" and api_accepts:
            return json.dumps({"data": {"access_token": "good"}})
        pages = {"/": home, "/login": "<input type=email><input type=password><button>Log in</button>"}
        return pages.get(request.path) or (404, "", {})

    with back_end(answer) as url:
        workspace = write_files(tmp_path, {"README.md": readme("/"), "src/index.html": home})
        report = score_app(task_of(page("1_Home", note="field")), workspace, url)
    assert report.auth_bypass_used is not api_accepts
    assert (report.metrics()["score"], report.metrics()["strict"]) == (1, int(api_accepts))


def test_it_crawls_only_for_the_pages_that_the_readme_gets_wrong(tmp_path):
    pages = {
        "/": "<a data-testid=menu href=/menu>Menu</a><a href=/secret-garden>Garden</a>",
        "/menu": "<a data-testid=dish href=/dishes/7>Soup</a> <a href=/dishes/8>Bread</a><h1>What we serve today</h1>",
        "/dishes/7": "<input data-testid=portions><h1>Soup, hot and thick</h1>",
        "/dishes/8": "<input data-testid=portions><h1>Bread</h1>",
    }
    task = task_of(page("1_Home", menu="2_Menu"), page("2_Menu", dish="3_Detail"), page("3_Detail", portions="field"))

    def run(*listed):
        asked = set()
        with back_end(
            lambda r: asked.add(r.path) or (SLOTS + pages[r.path] if r.path in pages else (404, "No", {}))
        ) as url:
            return score_app(task, write_files(tmp_path, {"README.md": readme(*listed)}), url), asked

    report, asked = run("/", "/menu", "/dishes/8")
    assert "/secret-garden" not in asked
    assert report.metrics()["strict"] == 1, "any instance of a detail page will do"
    report, asked = run("/", "/gone")
    assert [found.url for found in report.pages] == ["/", "/menu", "/dishes/7"]
    assert report.metrics()["score"] == 1


def test_a_session_that_works_only_once_is_got_again_for_every_load(tmp_path):
    notes = Notes()

    def answer(request):
        session = request.headers.get("Cookie")
        if request.path in ("/one", "/two") and session in notes.sessions:
            notes.sessions.remove(session)
            return SLOTS + f"<input data-testid={request.path[1:]}>"
        return notes(request)

    task = task_of(page("1_Login"), page("2_One", one="field"), page("3_Two", two="field"))
    with back_end(answer) as url:
        report = score_app(task, write_files(tmp_path, {"README.md": readme("/login", "/one", "/two")}), url)
    assert behaviors(report) == {"one": (1, 1), "two": (1, 1)}
