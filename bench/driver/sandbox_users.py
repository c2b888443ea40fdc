"""Decoders, a text shaper, Apache and Node with a sandboxed library, against the plain one."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from . import processes
from .build import BENCH, BUILD, ENVIRONMENT, GENERATED, LIBRARIES, BenchError, is_stale, note
from .results import Reading
from .sandbox import NONE, PLAIN, PROCESS, WASM, build
from .sandbox_users_apache import LOOPBACK, Server, page, serving

SOURCES = BENCH / "sandbox" / "users"
PROGRAM = GENERATED / "bin" / "sandbox-users-bench"
FONT = Path("/usr/share/fonts/truetype/padauk/Padauk-Regular.ttf")
RUNS = 7

CLIPS = {"theora": "4k.ogv", "vp9": "4k.ivf", "vorbis": "96khz.ogg"}
GRAPHITE = "graphite"
# Both in seconds. The first is the whole time over the number of requests.
APACHE_MEAN = "apache/mean"
APACHE_TAIL = "apache/99th percentile"
APACHE_SIDES = [PLAIN, NONE, WASM, PROCESS]
CONNECTIONS = 10
REQUESTS = 2000
BCRYPT_WAYS = {"bcrypt/sync": "sync", "bcrypt/async": "async"}
BCRYPT_ADDONS = {PLAIN: LIBRARIES / "plain_bcrypt.node", PROCESS: BUILD / "examples/bcrypt.node"}
BCRYPT_PASSWORD = "a password of a usual length"


def run(*command: object) -> bytes:
    words = list(map(str, command))
    try:
        done = subprocess.run(
            words,
            env=ENVIRONMENT,
            capture_output=True,
            timeout=processes.TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise BenchError(str(error)) from error
    if done.returncode != 0:
        complaint = done.stderr.decode(errors="replace").strip()
        raise BenchError(f"{' '.join(words)} failed with status {done.returncode}: {complaint}")
    return done.stdout


def clip(codec: str) -> Path:
    path = GENERATED / "clips" / CLIPS[codec]
    if is_stale(path, SOURCES / "clips.cpp", SOURCES / "clips.hpp", SOURCES / "main.cpp"):
        note(f"encoding {path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(run(PROGRAM, "make", codec))
        partial.replace(path)
    return path


def time_library(case: str, file: Path, runs: int) -> Iterator[Reading]:
    note(f"timing {case}")
    sides = [PLAIN, PROCESS]
    digests = {run(PROGRAM, "digest", case, side, file) for side in sides}
    lengths = set()
    for number in range(runs):
        for side in processes.in_turn(sides, number):
            length, seconds = run(PROGRAM, "time", case, side, file).split()
            lengths.add(length)
            yield Reading(case, side, number, float(seconds))
    if len(digests) != 1 or len(lengths) != 1:
        raise BenchError(f"{case} gives another output in a sandbox")


def load(server: Server, length: int) -> tuple[float, float]:
    """Gives the seconds for each request, and the 99th percentile of the waits."""
    with TemporaryDirectory() as folder:
        table = Path(folder, "percentiles")
        address = f"http://{LOOPBACK}:{server.port}/page.md"
        report = run("ab", "-k", "-c", CONNECTIONS, "-n", REQUESTS, "-e", table, address).decode()
        milliseconds = dict(line.split(",") for line in table.read_text().splitlines())
    facts = dict(re.findall(r"^([^:\n]+): +([\d.]+)", report, re.MULTILINE))
    if facts["Failed requests"] != "0" or int(facts["HTML transferred"]) != REQUESTS * length:
        raise BenchError(f"Apache failed some requests: {server.log()[-500:]}")
    return 1 / float(facts["Requests per second"]), float(milliseconds["99"]) / 1000


def start_apache(stack: ExitStack, side: str) -> Server:
    module = (
        LIBRARIES / "plain_markdown.so" if side == PLAIN else BUILD / "examples/mod_markdown.so"
    )
    pages = {"page.md": page(0)}
    return stack.enter_context(serving(module, "event", side, pages, "MaxKeepAliveRequests 0\n"))


def common_length(servers: dict[str, Server]) -> int:
    (status, html), *others = {server.get("/page.md") for server in servers.values()}
    if status != 200 or others:
        raise BenchError("Apache serves another page from a sandbox, or none")
    return len(html)


def time_apache(runs: int) -> Iterator[Reading]:
    note("timing Apache")
    with ExitStack() as stack:
        servers = {side: start_apache(stack, side) for side in APACHE_SIDES}
        length = common_length(servers)
        for server in servers.values():
            load(server, length)  # so that the pools are filled
        for number in range(runs):
            for side in processes.in_turn(APACHE_SIDES, number):
                mean, tail = load(servers[side], length)
                yield Reading(APACHE_MEAN, side, number, mean)
                yield Reading(APACHE_TAIL, side, number, tail)
        common_length(servers)


def time_bcrypt(runs: int) -> Iterator[Reading]:
    note("timing bcrypt")
    for number in range(runs):
        for case, way in BCRYPT_WAYS.items():
            for side in processes.in_turn(list(BCRYPT_ADDONS), number):
                script = (SOURCES / "time_bcrypt.js", BCRYPT_ADDONS[side], way, BCRYPT_PASSWORD)
                stored, seconds = run("node", *script).decode().split()
                check = "print crypt($ARGV[0], $ARGV[1])"
                if run("perl", "-e", check, BCRYPT_PASSWORD, stored).decode() != stored:
                    raise BenchError(f"the {side} addon's hash is not that of libcrypt")
                yield Reading(case, side, number, float(seconds))


def measure(runs: int) -> list[Reading]:
    note("building the programs that use a sandbox")
    build("sandbox_users_bench")
    files = {codec: clip(codec) for codec in CLIPS} | {GRAPHITE: FONT}
    readings = [each for case, file in files.items() for each in time_library(case, file, runs)]
    return [*readings, *time_apache(runs), *time_bcrypt(runs)]
