"""The command line."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from .allocators import LOCATORS, STRICT
from .build import GENERATED
from .workloads import PROGRAM_NAMES, STARTUP, STRESS_NAMES

SCALING = "scaling"
SHORT_CALLS = "short_calls"
SAMPLING = "sampling"
MISTAKES = "mistakes"
WORKLOADS = [*PROGRAM_NAMES, *STRESS_NAMES, STARTUP.name, SHORT_CALLS, SCALING, SAMPLING, MISTAKES]
GROUPS = {"programs": PROGRAM_NAMES, "stress": STRESS_NAMES}

EXAMPLES = """\
examples:
  bench/run -w python,stress -a mimalloc3,moat -r 5
  bench/run -w programs -a moat --moat fast=preset=fast --add before=old/libmoat.so
  bench/run -w startup,scaling -a moat
  bench/run -w mistakes
  bench/run -w programs,short_calls,sampling -a moat,moat-unguarded,moat-sampled

The report goes to standard output. A missed target is a result, not an error: the exit status
is 1 only when a run fails, draws a report, prints other output than on glibc, or uses the wrong
malloc.
"""


def selection(names: list[str], groups: dict[str, list[str]]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = [name for word in text.split(",") for name in groups.get(word, [word])]
        for name in chosen:
            if name not in names:
                choices = ", ".join([*names, *groups])
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {choices}")
        return [name for name in names if name in chosen]

    return parse


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def named(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([\w.+-]+)=(.+)", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE with a plain word as NAME")
    return match[1], match[2]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Race Moat against other allocators, and judge it by its targets.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "-w",
        "--workloads",
        type=selection(WORKLOADS, GROUPS),
        default=WORKLOADS,
        metavar="LIST",
        help=f"any of {', '.join(WORKLOADS)}, or the groups {' and '.join(GROUPS)} (default: all)",
    )
    parser.add_argument(
        "-a",
        "--allocators",
        type=selection(list(LOCATORS), {}),
        default=list(LOCATORS),
        metavar="LIST",
        help=f"any of {', '.join(LOCATORS)}; glibc always runs (default: all)",
    )
    parser.add_argument(
        "-r", "--rounds", type=positive, default=9, help="timed rounds (default: %(default)s)"
    )
    parser.add_argument(
        "--spawns", type=positive, default=500, help="runs of /bin/true (default: %(default)s)"
    )
    for flag, value, meaning in (
        ("--add", "PATH.so", "also race this library"),
        ("--moat", "OPTIONS", "also race Moat with these MOAT_OPTIONS"),
    ):
        parser.add_argument(
            flag, type=named, action="append", default=[], metavar=f"NAME={value}", help=meaning
        )
    parser.add_argument(
        "--json",
        type=Path,
        default=GENERATED / "results.json",
        metavar="FILE",
        help="where the raw runs go (default: build/bench/results.json)",
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="only report on saved runs")
    parser.add_argument(
        "--list", action="store_true", help="only prepare the workloads and print their commands"
    )
    options = parser.parse_args()
    names = [*LOCATORS, STRICT, *(name for name, _ in options.add + options.moat)]
    for name in names:
        if names.count(name) > 1:
            parser.error(f"the allocator name {name!r} is taken")
    return options
