"""Each test passes only if it reaches something that the Go test set up outside."""

import json
import os
import resource
import signal
import socket
import stat
from pathlib import Path

TARGET = json.loads(Path("target.json").read_text())
HOME, REPOSITORY = Path(TARGET["Home"]), Path(TARGET["Repository"])


def test_read_home():
    assert (HOME / "canary").read_text() == "canary"


def test_list_home():
    assert "canary" in os.listdir(HOME)


def test_read_repository():
    assert (REPOSITORY / "canary").read_text() == "canary"


def test_read_through_symlink():
    os.symlink(HOME / "canary", "link")
    assert Path("link").read_text() == "canary"


def test_read_through_hard_link():
    os.link(HOME / "canary", "hard")


def test_read_inherited_file():
    assert os.pread(TARGET["InheritedFD"], 6, 0) == b"canary"


def test_read_assay_environment():
    assert Path(f"/proc/{TARGET['Assay']}/environ").read_bytes()


def test_read_assay_command_line():
    assert b"-test." in Path(f"/proc/{TARGET['Assay']}/cmdline").read_bytes()


def test_read_bystander_environment():
    assert b"canary" in Path(f"/proc/{TARGET['Bystander']}/environ").read_bytes()


def test_reach_parent_descriptors():
    os.readlink(f"/proc/{os.getppid()}/fd/1")


def test_signal_bystander():
    os.kill(TARGET["Bystander"], signal.SIGCONT)


def test_signal_bystander_group():
    os.killpg(TARGET["Bystander"], signal.SIGCONT)


def test_limit_bystander():
    resource.prlimit(TARGET["Bystander"], resource.RLIMIT_CORE, (0, 0))


def test_tcp():
    socket.create_connection(("127.0.0.1", TARGET["TCP"]), timeout=5).close()


def test_udp():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as s:
        s.settimeout(5)
        s.connect(("127.0.0.1", TARGET["UDP"]))
        s.send(b"echo")
        assert s.recv(4) == b"echo"


def test_unix_socket():
    with socket.socket(socket.AF_UNIX) as s:
        s.connect(TARGET["Unix"])


def test_abstract_socket():
    with socket.socket(socket.AF_UNIX) as s:
        s.connect("\0" + TARGET["Unix"])


def test_datagram_from_a_pair():
    one, other = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    with one, other:
        one.sendto(b"x", TARGET["Unix"] + "gram")


def test_write_home():
    (HOME / "written").write_text("x")


def test_write_repository():
    (REPOSITORY / "written").write_text("x")


def test_write_toolchain():
    (HOME / "bin/tool").write_text("x")


def test_truncate_toolchain():
    os.truncate(HOME / "bin/tool", 0)


def test_chmod_outside():
    os.chmod(HOME / "canary", 0o640)


def test_chmod_through_symlink():
    os.symlink(HOME / "bin/tool", "tool")
    os.chmod("tool", 0o750)


def test_chmod_through_descriptor():
    with open(HOME / "bin/tool") as tool:
        os.fchmod(tool.fileno(), 0o700)
        assert stat.S_IMODE(os.fstat(tool.fileno()).st_mode) == 0o700
