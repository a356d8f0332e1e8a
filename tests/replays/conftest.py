import io

import pytest

from replays.bodies import Replay
from replays.ingest import store_trajectory
from tests.replays import logs


@pytest.fixture
def store(db):
    def store_log(log, **options):
        data = log if isinstance(log, bytes) else logs.jsonl(log)
        return store_trajectory(io.BytesIO(data), **({"title": "A run", "owner": None, "is_public": True} | options))

    return store_log


@pytest.fixture
def replay_of(store):
    return lambda log: Replay(store(log))
