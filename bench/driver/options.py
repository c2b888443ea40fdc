"""The command line."""

import argparse

from . import suite
from .parts import PARTS

EPILOG = """\
parts (all of them take about 100 minutes on 2 cores):
  race         real programs, stress workloads, the search server, the latency of one call
  startup      /bin/true
  steadiness   the spread of 100 short runs, idle and under load
  defences     what each defence costs alone
  sharing      shared writes and lock acquisitions at 64 threads
  mistakes     what each allocator stops
  scaling      instructions for each call, as the heap and the threads grow
  short_calls  what the libc guard adds to short calls
  sampling     what sample=auto costs
  inspection   moat profile and moat leaks, against the plain run, Valgrind and heaptrack
  scans        the pauses of Redis in scans and sweeps, and scans of heaps of up to 10 GiB
  endurance    the memory of a day of browsing, a refilled Redis, an idle pool of threads
  cycles       the cycle collector, against CPython's
  sandbox      zlib, libpng and libjpeg-turbo in sandboxes; a sandbox's calls, start and memory
  sandbox_users  video, audio, fonts, Apache and Node with a library in a sandbox
  checks       five projects built with moat cc, beside plain clang and AddressSanitizer

examples:
  bench/run race --runs 9 -a mimalloc3,moat -w programs
  bench/run race -a moat -a before=old/libmoat.so
  bench/run --report

Each part replaces its own files in build/bench/results, and keeps the last as NAME.previous.json.
The report on standard output covers every part that is saved. Charts go to build/bench/charts.
A missed target is a result, not an error: the exit status is 1 only if something cannot be
measured, or a run fails on glibc or on Moat.
"""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def part(text: str) -> str:
    if text not in PARTS:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(PARTS)}")
    return text


def workloads(text: str) -> list[str]:
    for word in text.split(","):
        if not suite.names(word):
            raise argparse.ArgumentTypeError(f"bench/suite.toml has no workload or group {word!r}")
    return text.split(",")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Race Moat against other allocators, and judge it by its targets.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", type=part, nargs="*", metavar="PART", help="default: all")
    parser.add_argument(
        "-a",
        "--allocators",
        action="append",
        metavar="LIST",
        help="as for moat bench; defences, sharing, sampling, inspection and scans keep their own",
    )
    parser.add_argument(
        "-w", "--workloads", type=workloads, metavar="LIST", help="only these workloads or groups"
    )
    parser.add_argument("--runs", type=positive, metavar="N", help="timed runs in every race")
    parser.add_argument("--report", action="store_true", help="only report on what is saved")
    options = parser.parse_args()
    if options.report and (
        options.parts or options.allocators or options.workloads or options.runs
    ):
        parser.error("--report measures nothing, so it takes no other argument")
    return options
