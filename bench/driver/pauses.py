"""The longest wait of a busy client of Redis, while Moat scans the server's heap."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import processes, suite
from .allocators import Allocator
from .build import BenchError
from .races import COMMAND
from .results import Pause

HEAP_MIB = [128, 1024, 2048]
# The heap, what waits for a sweep, and the pages that are written while a copy is being scanned.
MEMORY_FOR_EACH_BYTE = 3

NO_SCAN = "no scan"
LEAK_SCAN = "live leak scan"
SWEEP = "sweep"

VALUE = b"v" * 400
# With its key, its object and its entry in the table.
BYTES_FOR_EACH_KEY = 470
BATCH = 50
REPLIES = b"+OK\r\n" * BATCH
# A prime, so the keys are written in a scattered order, and each in its turn.
STRIDE = 1_000_003
LEAK_SCANS = 2
START_SECONDS = 10


def connect(path: Path) -> socket.socket:
    connection, deadline = socket.socket(socket.AF_UNIX), time.monotonic() + START_SECONDS
    while connection.connect_ex(str(path)) != 0:
        if time.monotonic() > deadline:
            connection.close()
            raise BenchError("Redis did not start")
        time.sleep(0.01)
    connection.settimeout(processes.TIMEOUT_SECONDS)
    return connection


class Server:
    def __init__(self, pid: int, connection: socket.socket, folder: Path, keys: int) -> None:
        self.ctl = [str(COMMAND), "ctl", str(pid)]
        self.connection, self.folder, self.keys = connection, folder, keys
        self.writes = 0
        self.ask(b"DEBUG POPULATE %d key %d\r\n" % (keys, len(VALUE)), b"+OK\r\n")
        self.live_bytes = self.statistics()["sum"]["used_bytes"]

    def ask(self, request: bytes, expected: bytes) -> None:
        self.connection.sendall(request)
        reply = b""
        while reply != expected:
            reply += (part := self.connection.recv(len(expected)))
            if not part or not expected.startswith(reply):
                raise BenchError(f"Redis {f'replied {part[:100]!r}' if part else 'hung up'}")

    def statistics(self) -> Any:
        command = [*self.ctl, "statistics", "--format", "json"]
        outcome = subprocess.run(command, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            raise BenchError(f"no statistics of Redis: {outcome.stderr.strip()}")
        return json.loads(outcome.stdout)

    def next_batch(self) -> bytes:
        form = b"*3\r\n$3\r\nSET\r\n$%%d\r\n%%s\r\n$%d\r\n%s\r\n" % (len(VALUE), VALUE)
        numbers = range(self.writes, self.writes + BATCH)
        self.writes += BATCH
        keys = (b"key:%d" % (number * STRIDE % self.keys) for number in numbers)
        return b"".join(form % (len(key), key) for key in keys)

    def longest_wait(self, goes_on: Callable[[], bool]) -> float:
        longest = 0.0
        while goes_on():
            batch = self.next_batch()
            start = time.monotonic()
            self.ask(batch, REPLIES)
            longest = max(longest, time.monotonic() - start)
        return longest

    def overwrite_all(self) -> float:
        last = self.writes + self.keys
        return self.longest_wait(lambda: self.writes < last)

    def scan_for_leaks(self) -> float:
        output = self.folder / "leaks"
        with processes.started([*self.ctl, "leaks"], {}, output) as scan:
            longest = self.longest_wait(lambda: scan.poll() is None)
        if scan.returncode not in (0, processes.LEAKED):
            raise BenchError(f"moat ctl could not scan Redis: {processes.errors(output)}")
        return longest

    def sweep(self) -> float:
        longest = self.overwrite_all()
        classes = self.statistics()["heaps"][0]["classes"]
        waiting = sum(each["waiting_slots"] * each["slot_size"] for each in classes)
        # Each write frees a value, and only a sweep ends the wait of one.
        if not 0 < waiting < (freed := self.writes * len(VALUE)):
            raise BenchError(f"no sign of a sweep: {waiting} bytes wait, of {freed} or more freed")
        return longest


@contextmanager
def serving(moat: Allocator, options: str, mib: int) -> Iterator[Server]:
    command = [*suite.WORKLOADS["redis"].command, "--enable-debug-command", "yes"]
    settings = moat.settings() | {"MOAT_OPTIONS": moat.options_with(options)}
    with TemporaryDirectory() as place:
        folder, log = Path(place), Path(place, "log")
        try:
            with (
                processes.started(command, settings, log) as process,
                connect(folder / "redis.sock") as connection,
            ):
                yield Server(process.pid, connection, folder, (mib << 20) // BYTES_FOR_EACH_KEY)
        except (BenchError, OSError) as error:
            raise BenchError(f"{mib} MiB, {options}: {error}. {processes.errors(log)}") from error
        if processes.has_report(log):
            raise BenchError(f"Moat made a report in Redis: {processes.errors(log)}")


def measure(moat: Allocator, mib: int) -> Iterator[Pause]:
    with serving(moat, "control=on", mib) as server:
        yield Pause(NO_SCAN, mib, server.live_bytes, server.overwrite_all())
        longest = max(server.scan_for_leaks() for _ in range(LEAK_SCANS))
        yield Pause(LEAK_SCAN, mib, server.live_bytes, longest)
    with serving(moat, "preset=strict,control=on", mib) as server:
        yield Pause(SWEEP, mib, server.live_bytes, server.sweep())
