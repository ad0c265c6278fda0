"""Each test takes a small, fixed amount more than the Go test allows."""

import fcntl
import os
import subprocess
import tempfile
import time
from pathlib import Path

HOLD = float(Path("hold").read_text())
MIB = 1 << 20


def test_memory():
    held = b"x" * (256 * MIB)
    time.sleep(HOLD)
    assert held


def test_memory_in_parts():
    for _ in range(4):
        if os.fork() == 0:
            _held = b"x" * (64 * MIB)
            time.sleep(HOLD)
            os._exit(0)
    for _ in range(4):
        assert os.wait()[1] == 0


def test_processes():
    children = [subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) for _ in range(24)]
    time.sleep(HOLD)
    for child in children:
        child.communicate()


def test_one_file():
    Path("large").write_bytes(b"x" * (8 * MIB))


def test_many_files():
    for i in range(8):
        Path(f"part{i}").write_bytes(b"x" * MIB)
    time.sleep(HOLD)


def test_output():
    print("x" * (2 * MIB))


def test_outlive():
    """Leaves a daemon that holds a lock until its file is removed."""
    lock, ready = (Path(tempfile.gettempdir(), name) for name in ("lock", "ready"))
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            os.closerange(0, 64)
            with lock.open("w") as held:
                fcntl.flock(held, fcntl.LOCK_EX)
                ready.touch()
                for _ in range(600):
                    time.sleep(0.05 * lock.exists())
        os._exit(0)
    while not ready.exists():
        time.sleep(0.01)
    time.sleep(HOLD)
