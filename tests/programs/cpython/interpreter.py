"""Runs Debian's Python on one allocator, where its tests can do the machine no harm."""

import contextlib
import ctypes
import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PYTHON = "/usr/bin/python3"
NOBODY = 65534
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def leave_the_network() -> None:
    """Gives this process and its children a loopback of their own, and no other interface."""
    user, group = os.geteuid(), os.getegid()
    flags = CLONE_NEWNET if user == 0 else CLONE_NEWNET | CLONE_NEWUSER
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        raise SystemExit(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@dataclass
class Outcome:
    status: int | None  # None if it ran out of time
    output: str
    reports: list[dict[str, Any]]


@dataclass
class Interpreter:
    library: Path | None  # None for glibc
    preset: str
    seconds: int

    def run(self, *arguments: str) -> Outcome:
        """Runs in a new folder that holds witness.py. Root, who could set the clock, is nobody."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copy(Path(__file__).with_name("witness.py"), folder)
            identity: dict[str, Any] = {}
            if os.geteuid() == 0:
                os.chown(folder, NOBODY, NOBODY)
                identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            with (folder / "output").open("w") as output:
                process = subprocess.Popen(
                    [PYTHON, *arguments],
                    cwd=folder,
                    env=self.environment(folder),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    **identity,
                )
            status = self.finish(process)
            texts = [path.read_text() for path in sorted(folder.glob("report.*"))]
            reports = [json.loads(line) for text in texts for line in text.splitlines()]
            return Outcome(status, (folder / "output").read_text(errors="replace"), reports)

    def environment(self, folder: Path) -> dict[str, str]:
        variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "LANG": "C.UTF-8",
            "PYTHONMALLOC": "malloc",
        }
        if self.library is not None:
            # A copy, because the build folder may be closed to the user that the tests run as.
            variables["LD_PRELOAD"] = str(shutil.copy(self.library, folder))
            # To files, because many tests capture their children's standard error.
            variables["MOAT_OPTIONS"] = (
                f"preset={self.preset},report=file:{folder}/report.%p,report_format=json"
            )
        return variables

    def finish(self, process: subprocess.Popen[bytes]) -> int | None:
        try:
            return process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def forbid_core_files() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
