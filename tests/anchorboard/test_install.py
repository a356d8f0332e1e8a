"""Both ways to install, each in a new environment outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect, sync_playwright

from benchmark.browser.chromium import find_chromium
from tests.anchorboard.test_serve import walk_through
from tests.support.servers import Site, short_folder

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("lock_file", "extras"), [("requirements.txt", ["postgres", "s3"]), ("requirements-dev.txt", ["dev"])]
)
def test_the_lock_files_follow_pyproject_and_name_no_host(lock_file, extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + [line for extra in extras for line in project["optional-dependencies"][extra]]
    text = (ROOT / lock_file).read_text()
    locked = dict(re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE))
    for wanted in map(Requirement, lines):
        assert wanted.name == "anchorboard" or locked[canonicalize_name(wanted.name)] in wanted.specifier, (
            "run .ci/lock"
        )
    assert "://" not in text


@pytest.fixture
def environment(tmp_path):
    """A new virtual environment that borrows our locked dependencies, but not the checkout."""
    venv.create(folder := tmp_path / "environment")
    (packages,) = folder.glob("lib/*/site-packages")
    # A folder named in a .pth file is searched, but its own .pth files, the checkout's among them, are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder


def pip(*arguments):
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *offline], check=True)


def from_wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def from_git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.full
@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_installed_copy_serves_the_demo_and_scores_an_upload(source, environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python = environment / "bin/python"
    pip("--python", python, "install", "--ignore-installed", source(tmp_path))
    where = "import anchorboard, benchmark, leaderboard, replays as r; print(anchorboard.__file__, r.__file__)"
    assert all(
        Path(file).is_relative_to(environment) for file in subprocess.getoutput(f"{python} -c '{where}'").split()
    )

    with short_folder() as home:
        site = Site(home)
        site.program = [environment / "bin/anchorboard"]
        with site.serving(), sync_playwright() as playwright:
            with playwright.chromium.launch(executable_path=find_chromium()) as browser:
                expect.set_options(timeout=30_000)
                walk_through(browser.new_page(), site, tmp_path)
            assert "Ready" in site.command("doctor").stdout
    assert "Traceback" not in site.final_output
