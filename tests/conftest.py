from pathlib import Path

import pytest
from hypothesis import settings

import chalkwork as cw

# The first example compiles, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("CHALKWORK_LANG", "en")


@pytest.fixture
def shared():
    """Reads a reference table that is kept beside the repository."""

    def read(name):
        if not (SHARED / name).exists():
            pytest.skip("the reference data is not here")
        return cw.read_table(SHARED / name)

    return read


@pytest.fixture
def small_chunks(monkeypatch):
    """Cuts data into chunks of 256 rows, so that a small input takes the paths of a large one."""
    monkeypatch.setattr("chalkwork.engine.chunks._CELLS_PER_CHUNK", 1)
