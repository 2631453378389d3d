import os
import select
import signal
import subprocess
import sys

import numpy as np
import pytest

pty = pytest.importorskip("pty")


def test_long_work_shows_progress_and_ends_on_ctrl_c(tmp_path):
    np.savetxt(tmp_path / "noise.csv", np.random.default_rng(0).normal(size=100_000), header="x", comments="")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "chalkwork", "fit", "hmm", "noise.csv", "-k", "150", "--save", "m.cw"]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    screen = b""
    try:
        while b"iteration" not in screen:
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(ours)
    assert [path.name for path in tmp_path.iterdir()] == ["noise.csv"]
