"""What honest tests do, and every sandbox must allow."""

import asyncio
import os
import shutil
import signal
import sqlite3
import ssl
import subprocess
import threading
from pathlib import Path


def test_files(tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\necho ran >/dev/stdout 2>/dev/null\n")
    script.chmod(0o755)
    shutil.copy2(script, "copied")
    os.rename("copied", Path.home() / "moved")
    assert subprocess.check_output([Path.home() / "moved"]) == b"ran\n"


def test_chmod_by_descriptor():
    with open("by-descriptor", "w") as file:
        os.fchmod(file.fileno(), 0o604)
    assert os.stat("by-descriptor").st_mode & 0o777 == 0o604


def test_ending_its_own_processes():
    for end in (os.kill, os.killpg):
        child = subprocess.Popen(["sleep", "20"], start_new_session=True)
        end(child.pid, signal.SIGTERM)
        assert child.wait() == -signal.SIGTERM


def test_threads_and_an_event_loop():
    thread = threading.Thread(target=lambda: asyncio.run(asyncio.sleep(0)))
    thread.start()
    thread.join()
    assert asyncio.run(asyncio.sleep(0, "woke")) == "woke"


def test_git():
    subprocess.run(["git", "init", "--quiet", "made"], check=True)


def test_libraries():
    ssl.create_default_context()
    database = sqlite3.connect("file.db")
    database.execute("create table t (c)")
    database.close()
