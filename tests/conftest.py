import json
import shlex
from pathlib import Path

import pytest
from hypothesis import settings

import chalkwork as cw
from chalkwork.cli.app import run

# The first example compiles, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("CHALKWORK_LANG", "en")


@pytest.fixture
def shared_path():
    """Finds a reference file that is kept beside the repository."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip("the reference data is not here")
        return SHARED / name

    return find


@pytest.fixture
def shared(shared_path):
    return lambda name: cw.read_table(shared_path(name))


@pytest.fixture
def chalkwork(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds nile.csv. Returns what it printed, parsed if it is JSON."""
    monkeypatch.chdir(tmp_path)
    cw.examples.load("nile").to_csv("nile.csv", index=False)

    def call(command, status=0):
        assert run(shlex.split(command)) == status
        out, err = capsys.readouterr()
        if status:
            assert out == "" and len(err.splitlines()) == 1
            return err
        return json.loads(out) if "--json" in command else out

    return call


@pytest.fixture
def small_chunks(monkeypatch):
    """Cuts data into chunks of 256 rows, so that a small input takes the paths of a large one."""
    monkeypatch.setattr("chalkwork.engine.chunks._CELLS_PER_CHUNK", 1)


@pytest.fixture(scope="session")
def workers():
    """A real scheduler and two worker processes, on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as started:
        yield started


@pytest.fixture
def cluster(workers):
    from distributed import Client

    with Client(workers) as client:
        yield client
