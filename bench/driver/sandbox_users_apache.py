"""Debian's Apache on loopback with the example's Markdown module, for the benchmark and a test."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .build import BENCH, ENVIRONMENT, BenchError

CONFIGURATION = BENCH.parent / "examples/sandbox/users/apache/httpd.conf"
LOOPBACK = "127.0.0.1"
PAGE_BYTES = 16 << 10
STUCK_SECONDS = 120

WORDS = ["the", "a", "of", "and", "to", "in", "moat", "gate", "keeper", "river", "bridge", "café"]
MARKS = ["*{}*", "**{}**", "`{}`", "[{}](/more.md)", "{} &amp;"]
# Each {} is a sentence.
BLOCKS = [
    "## {}",
    *["{} {}\n{} {}\n{}"] * 4,
    "- {}\n- {}\n  1. {}",
    "> {}\n> {}",
    "```c\nif (gate < 2) open();\n// {}\n```",
]


def page(seed: int) -> bytes:
    """Like a manual: mostly paragraphs, in which one word in twelve is marked up."""
    random = Random(seed)

    def sentence() -> str:
        words = random.choices(WORDS, k=12)
        words[5] = random.choice(MARKS).format(words[5])
        return " ".join(words).capitalize() + "."

    text = ""
    while len(text) < PAGE_BYTES:
        block = random.choice(BLOCKS)
        text += block.format(*(sentence() for _ in range(block.count("{}")))) + "\n\n"
    return text.encode()[:PAGE_BYTES]


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    folder: Path
    port: int

    def log(self) -> str:
        return (self.folder / "error.log").read_text(errors="replace")

    def await_starts(self, count: int) -> None:
        """Goes by its own log, so that no request can reach another program."""
        end = time.monotonic() + STUCK_SECONDS
        while self.log().count("resuming normal operations") < count:
            if self.process.poll() is not None or time.monotonic() > end:
                raise BenchError(f"Apache did not start: {self.log()}")
            time.sleep(0.01)

    def get(self, path: str) -> tuple[int, bytes]:
        with closing(HTTPConnection(LOOPBACK, self.port, STUCK_SECONDS)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(STUCK_SECONDS)
        finally:
            if self.process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)


def command(option: str) -> list[str]:
    return ["/usr/sbin/apache2", option, "-f", str(CONFIGURATION)]


def environment(module: Path, mpm: str, back_end: str, folder: Path, port: int) -> dict[str, str]:
    chosen = {"MODULE": module, "MPM": mpm, "BACK_END": back_end, "FOLDER": folder, "PORT": port}
    return ENVIRONMENT | {name: str(value) for name, value in chosen.items()}


def write_site(folder: Path, pages: dict[str, bytes], settings: str) -> None:
    (folder / "more.conf").write_text(settings)
    for name, text in pages.items():
        (folder / "pages" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "pages" / name).write_bytes(text)
    # Started as root, Apache serves as nobody.
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


@contextmanager
def serving(
    module: Path, mpm: str, back_end: str, pages: dict[str, bytes], settings: str
) -> Iterator[Server]:
    # In /tmp, because nobody may be unable to enter $TMPDIR.
    with TemporaryDirectory(dir="/tmp") as name, socket.socket() as reservation:
        folder = Path(name)
        write_site(folder, pages, settings)
        # While this is bound and does not listen, Apache can have the port, and nothing gets it by
        # chance.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((LOOPBACK, 0))
        port = reservation.getsockname()[1]
        with (folder / "error.log").open("ab") as log:
            process = subprocess.Popen(
                command("-DFOREGROUND"),
                env=environment(module, mpm, back_end, folder, port),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,  # Apache signals its whole group when it stops
            )
        server = Server(process, folder, port)
        try:
            server.await_starts(1)
            yield server
        finally:
            server.stop()
