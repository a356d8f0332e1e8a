import pytest

from tests.support.servers import Site, short_folder


@pytest.fixture(scope="module")
def site():
    with short_folder() as home:
        yield Site(home)


def test_it_names_the_command_that_installs_what_is_missing(site, tmp_path):
    done = site.command("doctor", check=False, PATH=str(tmp_path))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "browser, queue" in done.stderr
    assert "apt-get install chromium-headless-shell" in done.stdout
    assert "apt-get install redis-server" in done.stdout
    assert "apt-get install" in site.command("serve", check=False, PATH=str(tmp_path)).stderr


def test_an_engine_and_a_judge_are_needed_only_once_they_are_named(site, tmp_path):
    assert "ANCHORBOARD_JUDGE_MODEL" in site.command("doctor").stdout
    named = {"ANCHORBOARD_DOCKER_HOST": f"unix://{tmp_path}/absent.sock", "ANCHORBOARD_JUDGE_MODEL": "openai/unlisted"}
    done = site.command("doctor", check=False, **named)
    assert "docker, judge" in done.stderr
    assert "does not answer" in done.stdout and "ANCHORBOARD_JUDGE_PRICE" in done.stdout


def test_the_overview_lists_our_commands_alone(site):
    overview = site.command("--help").stdout
    assert "  doctor " in overview and "startproject" not in overview
