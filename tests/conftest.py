from pathlib import Path

import pytest

pytest_plugins = ["tests.support.engine", "tests.support.fixtures"]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The public datasets, which are not ours to ship. Tests that need them skip where they are absent."""
    if not SHARED_DATA.is_dir():
        pytest.skip("no copy of the public datasets beside the checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "storage"
