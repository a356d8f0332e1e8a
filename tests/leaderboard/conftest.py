import pytest

from benchmark.ingest.figures import load_shipped_figures
from tests.leaderboard import cast


@pytest.fixture
def suite(db):
    return cast.make_suite()


@pytest.fixture
def published(db):
    load_shipped_figures()


@pytest.fixture
def rows(client):
    """A board's rows, as its JSON export gives them."""

    def get(query="", board="vista"):
        return client.get(f"/boards/{board}/export.json?{query}").json()["rows"]

    return get
