"""Starts an example server, and loads it from several connections at once."""

import json
import os
import resource
import signal
import socket
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(os.environ["MOAT_BUILD"])
GREETER = Path(__file__).parents[2] / "examples/greeter.c"
CONNECTIONS = 4
STUCK_SECONDS = 120
NAME_BYTES = 32  # as in greeter.c
LONG_NAME = "A" * 200

# Requests with their right replies.
OVERFLOW = (f"en {LONG_NAME}", f"Hello, {LONG_NAME[: NAME_BYTES - 1]}")
FAULT = ("xx Ada", "error: the request ended with SIGSEGV")


def line_of(code: str) -> int:
    lines = GREETER.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if code in line)


class Servers(unittest.TestCase):
    def start(self, program: str, *, preload: bool = False) -> None:
        self.log = Path(self.enterContext(tempfile.TemporaryDirectory())) / "reports"
        environment = {"MOAT_OPTIONS": f"report=file:{self.log},report_format=json"}
        if preload:
            environment["LD_PRELOAD"] = str(BUILD / "libmoat.so")
        command = [BUILD / "examples" / program]
        self.server = self.enterContext(
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        )
        self.addCleanup(self.server.kill)
        assert self.server.stdout is not None
        self.port = int(self.server.stdout.readline().removeprefix("listening on 127.0.0.1:"))

    def ask(self, requests: list[str]) -> list[str]:
        """Sends each request in turn on one connection. The reply of a dead server is empty."""
        replies = []
        address = ("127.0.0.1", self.port)
        with socket.create_connection(address, STUCK_SECONDS) as link, link.makefile() as lines:
            for request in requests:
                link.sendall(f"{request}\n".encode())
                replies.append(lines.readline().rstrip("\n"))
        return replies

    def load(self, bad: tuple[str, str], count: int) -> None:
        """Sends `count` bad requests and as many good ones, and checks every reply."""

        def converse(client: int) -> None:
            names = [f"guest {client}.{turn}" for turn in range(count // CONNECTIONS)]
            script = [pair for name in names for pair in (bad, (f"fr {name}", f"Bonjour, {name}"))]
            replies = self.ask([request for request, _ in script])
            for (_, expected), reply in zip(script, replies, strict=True):
                self.assertEqual(reply, expected)

        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(converse, range(CONNECTIONS)))
        self.assertIsNone(self.server.poll())

    def require_one_bug(self, code: str, **fields: object) -> None:
        reports = [json.loads(line) for line in self.log.read_text().splitlines()]
        self.assertEqual(len({report["id"] for report in reports}), 1)
        # It is repeated once a minute, and a test has five.
        self.assertLessEqual(len(reports), 6)
        self.assertEqual({name: reports[0].get(name) for name in fields}, fields)
        frame = reports[0]["stack"][0]
        place = (frame["function"], Path(frame["file"]).name, frame["line"])
        self.assertEqual(place, ("greet", GREETER.name, line_of(code)))

    def footprint(self) -> tuple[int, int, int]:
        """Resident KiB, mapped KiB and the number of mappings."""
        process = Path(f"/proc/{self.server.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        resident, mapped = (int(status[key].split()[0]) for key in ("VmRSS", "VmSize"))
        return resident, mapped, len((process / "maps").read_text().splitlines())

    def test_a_long_name_kills_the_server_on_glibc(self) -> None:
        self.start("server")
        # Whether its reply gets out first is of no interest.
        self.assertEqual(self.ask(["en Ada", OVERFLOW[0]])[0], "Hello, Ada")
        self.assertIn(-self.server.wait(STUCK_SECONDS), (signal.SIGABRT, signal.SIGSEGV))

    def test_on_moat_it_reports_the_overflow_and_answers_everyone(self) -> None:
        self.start("server", preload=True)
        self.load(OVERFLOW, 4000)
        self.require_one_bug(
            "strcpy(",
            kind="overflow",
            action="blocked",
            function="strcpy",
            accessed=len(LONG_NAME) + 1,
            block_size=NAME_BYTES,
        )

    def test_good_and_malformed_requests_cause_no_report(self) -> None:
        self.start("server", preload=True)
        self.load(("nonsense", "error: expected LANGUAGE NAME"), 400)
        longest = LONG_NAME[: NAME_BYTES - 1]
        self.assertEqual(self.ask([f"es {longest}"]), [f"Hola, {longest}"])
        self.assertFalse(self.log.exists() and self.log.read_text())

    def test_without_moat_try_a_fault_kills_the_server(self) -> None:
        self.start("server", preload=True)
        self.assertEqual(self.ask([FAULT[0]]), [""])
        self.assertEqual(-self.server.wait(STUCK_SECONDS), signal.SIGSEGV)

    def test_the_recovering_server_survives_10000_faults_with_flat_memory(self) -> None:
        self.start("recovering_server")
        self.load(FAULT, 1000)
        resident, mapped, mappings = self.footprint()
        self.load(FAULT, 10_000)
        resident_after, mapped_after, mappings_after = self.footprint()
        # Each fault abandons 2 KB, which would add up to 20 MB.
        self.assertLess(resident_after, resident + 2 * 1024)
        # A new connection may start before an old one's thread has given up its stack of 8 MiB.
        self.assertLess(mapped_after, mapped + (CONNECTIONS * 9 + 16) * 1024)
        self.assertLess(mappings_after, mappings + 100)
        self.require_one_bug("->greeting", kind="null-pointer")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
