"""The real programs and the stress loops."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from . import inputs, redis_client
from .build import BENCH, GENERATED, BenchError, native


@dataclass(frozen=True)
class Workload:
    name: str
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    # Drives a server, and returns what counts as its output.
    client: Callable[[Callable[[], bool]], bytes] | None = None
    # The program links an allocator of its own, so even glibc has to be preloaded.
    links_allocator: bool = False

    def shell_line(self) -> str:
        return shlex.join([*(f"{k}={v}" for k, v in self.settings.items()), *self.command])


def script(name: str) -> str:
    return str(BENCH / "programs" / name)


def data(name: str) -> str:
    return str(inputs.DIRECTORY / name)


PROGRAMS = [
    Workload(
        "python",
        ["/usr/bin/python3", script("orders.py"), data("orders.json")],
        {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "1"},
    ),
    Workload(
        "perl", ["/usr/bin/perl", script("visits.pl"), data("access.log")], {"PERL_HASH_SEED": "1"}
    ),
    Workload("lua", ["/usr/bin/lua5.4", script("search.lua"), data("documents.txt")]),
    Workload("ruby", ["/usr/bin/ruby", script("invoices.rb"), data("orders.json")]),
    Workload(
        "sqlite",
        [
            *("/usr/bin/sqlite3", "-bail", ":memory:"),
            f'.cd "{inputs.DIRECTORY}"',
            f'.read "{script("shop.sql")}"',
        ],
    ),
    Workload("jq", ["/usr/bin/jq", "-c", "-f", script("sales.jq"), *[data("orders.json")] * 2]),
    Workload("xmllint", ["/usr/bin/xmllint", "--format", data("orders.xml")]),
    Workload("z3", ["/usr/bin/z3", data("paths.smt2")]),
    Workload("clang", ["/usr/bin/clang++-19", "-O2", "-S", "-o", "-", script("inventory.cpp")]),
    Workload(
        "redis",
        [
            *("/usr/bin/redis-server", "--port", "0"),
            *("--unixsocket", redis_client.SOCKET_NAME, "--save", ""),
        ],
        client=redis_client.converse,
        links_allocator=True,
    ),
]

STRESS_LOOPS = [
    Workload(name, [str(GENERATED / "bin" / name)])
    for name in ("one_thread", "many_threads", "producer_consumer", "large_blocks")
]

STARTUP = Workload("startup", ["/bin/true"])

PROGRAM_NAMES = [workload.name for workload in PROGRAMS]
STRESS_NAMES = [workload.name for workload in STRESS_LOOPS]


def prepare(workload: Workload) -> None:
    if workload in STRESS_LOOPS:
        native(workload.name)
    elif not Path(workload.command[0]).exists():
        raise BenchError(f"{workload.command[0]} is missing; run scripts/setup bench")
    else:
        inputs.generate()
