"""Where things live, and how the C programs are built."""

import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
BUILD = BENCH.parent / "build"
GENERATED = BUILD / "bench"

# Without -fno-builtin the compiler may drop or merge the very calls that are being measured.
C_FLAGS = ("-std=c11", "-O2", "-g", "-Wall", "-Wextra", "-fno-builtin", "-pthread")


class BenchError(Exception):
    """A failure that makes the figures worthless, so the benchmark stops."""


def note(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def is_stale(target: Path, *sources: Path) -> bool:
    return not target.exists() or any(
        source.stat().st_mtime > target.stat().st_mtime for source in sources
    )


@cache
def native(name: str, *flags: str, suffix: str = "") -> Path:
    """Builds native/NAME.c if it has changed, and returns the result's path."""
    source = BENCH / "native" / f"{name}.c"
    target = GENERATED / "bin" / f"{name}{suffix}"
    if is_stale(target, source, source.with_name("stress.h"), Path(__file__)):
        target.parent.mkdir(parents=True, exist_ok=True)
        compiler = shlex.split(os.environ.get("CC", "cc"))
        command = [*compiler, *C_FLAGS, str(source), "-o", str(target), *flags]
        if subprocess.run(command, check=False).returncode != 0:
            raise BenchError(f"cannot build {source}; run scripts/setup bench")
    return target
