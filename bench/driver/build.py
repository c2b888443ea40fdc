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
LIBRARIES = GENERATED / "lib"
RESULTS = GENERATED / "results"
CHARTS = GENERATED / "charts"

# Nothing is inherited, so a stray MOAT_OPTIONS or MALLOC_CONF cannot tune one side.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}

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


def compile_c(target: Path, *arguments: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    if subprocess.run([*compiler, *arguments, "-o", target], check=False).returncode != 0:
        raise BenchError(f"cannot build {target}; run scripts/setup bench")


@cache
def native(name: str) -> Path:
    """Builds native/NAME.c if it has changed, and returns the result's path."""
    source = BENCH / "native" / f"{name}.c"
    target = GENERATED / "bin" / name
    if is_stale(target, source, *source.parent.glob("*.h"), Path(__file__)):
        compile_c(target, *C_FLAGS, str(source))
    return target
