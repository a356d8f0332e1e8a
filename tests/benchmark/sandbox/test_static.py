from http.client import HTTPConnection

import pytest

from benchmark.faults import AppFault
from benchmark.sandbox.static import serve_static
from benchmark.sandbox.workspace import app_kind, site_root
from tests.support.scoring import write_files


@pytest.mark.parametrize(
    ("names", "root"),
    [
        (["index.html"], "."),
        (["Index.HTML"], "."),
        (["index.html", "vite.config.ts", "dist/index.html"], "dist"),
        (["build/index.html", "frontend/dist/index.html"], "build"),
        (["compose.yaml", "frontend/index.html", "frontend/dist/index.html"], "frontend/dist"),
        (["index.html", "vite.config.js"], None),
        (["node_modules/dist/index.html", "docs/index.html"], None),
    ],
)
def test_the_folder_to_serve(names, root):
    assert site_root(names) == root


def test_kinds_of_app():
    assert [app_kind([name]) for name in ("dist/index.html", "docker-compose.yml", "a.txt")] == [
        "static",
        "compose",
        None,
    ]


def get(app, path, accept="text/html"):
    connection = HTTPConnection(app.url.removeprefix("http://"))
    connection.request("GET", path, headers={"Accept": accept})
    response = connection.getresponse()
    body = response.read().decode()
    return body if response.status == 200 else response.getheader("Location") or response.status


def test_deep_links_get_the_app_and_missing_files_do_not(tmp_path):
    files = {"index.html": "home", "about.html": "about", "docs/index.html": "docs", "Café.js": "script"}
    with serve_static(write_files(tmp_path, files)) as app:
        paths = ["/", "/posts/7?x=1", "/users/a.b", "/about", "/docs?x=1", "/docs/", "/caf%C3%A9.js", "/gone.html"]
        assert [get(app, path) for path in paths] == [
            "home",
            "home",
            "home",
            "about",
            "/docs/?x=1",
            "docs",
            "script",
            404,
        ]
        assert get(app, "/api/posts", accept="*/*") == 404


def test_nothing_outside_the_site_is_served(tmp_path):
    write_files(tmp_path, {"secret.txt": "secret", "app/.env.txt": "secret", "app/dist/index.html": "home"})
    (tmp_path / "app/dist/link.txt").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "app/dist/up").symlink_to(tmp_path)
    with serve_static(tmp_path / "app") as app:
        for path in (
            "/../.env.txt",
            "/%2e%2e/%2e%2e/secret.txt",
            f"/{tmp_path}/secret.txt",
            "/link.txt",
            "/up/secret.txt",
        ):
            assert get(app, path) == 404


def test_a_workspace_without_a_site_is_the_submissions_fault(tmp_path):
    with pytest.raises(AppFault, match=r"no index\.html"), serve_static(tmp_path):
        pass
