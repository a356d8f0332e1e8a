"""What the scorer may expect of `start_app`, whatever the workspace holds."""

from typing import NamedTuple

import pytest

from benchmark.faults import AppFault
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.start import start_app
from tests.support.compose_app import built, fetch
from tests.support.scoring import write_files


class Kind(NamedTuple):
    options: DockerOptions
    files: dict


@pytest.fixture(params=["static", pytest.param("compose", marks=pytest.mark.full)])
def kind(request):
    if request.param == "static":
        yield Kind(DockerOptions(), {})
        return
    engine = request.getfixturevalue("in_engine")
    before = engine.contents()
    yield Kind(engine.options(), built("COPY index.html ."))
    assert engine.contents() == before


def test_two_apps_answer_at_once_each_with_its_own_page_and_stop_afterwards(kind, tmp_path):
    one, two = (write_files(tmp_path / text, kind.files | {"index.html": text}) for text in ("one", "two"))
    stages = []
    with start_app(one, kind.options, announce=stages.append) as first, start_app(two, kind.options) as second:
        assert (fetch(first), fetch(second)) == ("one", "two")
    assert stages[-1] == "Starting the app"
    with pytest.raises(OSError, match="refused"):
        fetch(first)
    assert {file.name for file in one.iterdir()} == {*kind.files, "index.html"}


def test_the_app_stops_when_scoring_fails(kind, tmp_path):
    workspace = write_files(tmp_path, kind.files | {"index.html": "home"})
    with pytest.raises(KeyboardInterrupt), start_app(workspace, kind.options) as app:
        raise KeyboardInterrupt
    with pytest.raises(OSError, match="refused"):
        fetch(app)


def test_a_workspace_without_its_page_is_the_apps_fault(kind, tmp_path):
    with pytest.raises(AppFault, match=r"index\.html"), start_app(write_files(tmp_path, kind.files), kind.options):
        pass
