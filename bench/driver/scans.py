"""The time of a leak scan, as the live heap grows."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from . import processes
from .allocators import Allocator
from .build import BenchError, native
from .results import Scan

GIB = 1 << 30

# The shapes of native/scan_time.c.
TREE = "tree"
LIST = "list"

TREE_GIB = [1, 2, 5, 10]
LIST_NODES = 100_000_000
# With the slots' spare bytes, the heap's records and the scan's own.
MEMORY_FOR_EACH_TREE_BYTE = 1.15
MEMORY_FOR_EACH_NODE = 24
SPARE_MEMORY = GIB


def shortage(needed: float) -> str | None:
    """Why a case that needs this many bytes must be left out, if it must."""
    found = re.search(r"^MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text(), re.MULTILINE)
    if found is None:
        raise BenchError("/proc/meminfo has no MemAvailable")
    available, needed = int(found[1]) * 1024, needed + SPARE_MEMORY
    if available >= needed:
        return None
    return f"it needs {needed / GIB:.1f} GiB of memory, and {available / GIB:.1f} were available"


def measure(moat: Allocator, shape: str, amount: int) -> Scan:
    command = [str(native("scan_time")), shape, str(amount)]
    with TemporaryDirectory() as folder:
        output = Path(folder, "output")
        with processes.started(command, moat.settings(), output) as process:
            if not processes.ends_within(process.pid, processes.TIMEOUT_SECONDS):
                raise BenchError(f"scan_time {shape} {amount} did not end in time")
            if process.wait() != 0 or processes.has_report(output):
                failure = f"status {process.returncode}: {processes.errors(output)}"
                raise BenchError(f"scan_time {shape} {amount} failed with {failure}")
        blocks, seconds = output.read_text().split()
    return Scan(shape, amount, int(blocks), float(seconds))
