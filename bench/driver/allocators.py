"""Finds the allocators, or says why one is absent."""

import os
import platform
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .build import BUILD, GENERATED, compile_c, is_stale, native, note

GLIBC = "glibc"
SCUDO = "scudo"
MOAT = "moat"
STRICT = "moat-strict"
# These two differ from Moat in one feature each, and are raced to find what that costs.
UNGUARDED = "moat-unguarded"
SAMPLED = "moat-sampled"
YARDSTICKS = (UNGUARDED, SAMPLED)
MOAT_OPTIONS = {STRICT: "preset=strict", SAMPLED: "sample=auto"}

SYSTEM_LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
SCUDO_LIBRARY = Path(
    "/usr/lib/llvm-19/lib/clang/19/lib/linux",
    f"libclang_rt.scudo_standalone-{platform.machine()}.so",
)
MOAT_LIBRARY = BUILD / "libmoat.so"
MIMALLOC_3_VERSION = "3.4.1"


class AbsentError(Exception):
    """An allocator cannot be had here. The report shows the reason."""


@dataclass(frozen=True)
class Allocator:
    name: str
    library: Path
    moat_options: str | None = None

    def settings(self, links_allocator: bool = False) -> dict[str, str]:
        settings = {}
        if self.name != GLIBC or links_allocator:
            settings["LD_PRELOAD"] = str(self.library)
        if self.moat_options is not None:
            settings["MOAT_OPTIONS"] = self.moat_options
        return settings

    def options_with(self, option: str) -> str:
        return option if self.moat_options is None else f"{self.moat_options},{option}"


def existing(library: Path, remedy: str = "run scripts/setup bench") -> Path:
    if not library.exists():
        raise AbsentError(f"{os.path.relpath(library)} is missing; {remedy}")
    return library


def mimalloc_3() -> Path:
    prefix = GENERATED / f"mimalloc-{MIMALLOC_3_VERSION}"
    library = prefix / "lib" / "libmimalloc.so.3"
    if not library.exists():
        if shutil.which("micromamba") is None:
            raise AbsentError("it comes from conda-forge, and micromamba is not installed")
        note(f"installing mimalloc {MIMALLOC_3_VERSION} from conda-forge")
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
        command += ["--override-channels", "--channel", "conda-forge"]
        command += [f"mimalloc={MIMALLOC_3_VERSION}"]
        outcome = subprocess.run(command, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            note(outcome.stderr.strip())
            raise AbsentError("micromamba could not install it from conda-forge")
    flags = ("-shared", "-fPIC", "-fno-plt", str(library), f"-Wl,-rpath,{library.parent}")
    return native("mimalloc_shim", *flags, suffix=f"-{MIMALLOC_3_VERSION}.so")


def moat_without_guard() -> Path:
    """The archive holds the library's own objects, less those of the libc guard."""
    archive = existing(BUILD / "libmoat.a", "run make")
    library = GENERATED / "bin" / "libmoat-unguarded.so"
    if is_stale(library, archive, Path(__file__)):
        flags = ("-shared", "-Wl,-z,now,-z,relro,-z,defs,-z,nodelete,-z,initfirst")
        compile_c(library, *flags, "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive")
    return library


LOCATORS: dict[str, Callable[[], Path]] = {
    GLIBC: lambda: existing(SYSTEM_LIBRARIES / "libc.so.6", "the benchmark needs Debian's layout"),
    "mimalloc2": lambda: existing(SYSTEM_LIBRARIES / "libmimalloc.so.2"),
    "mimalloc3": mimalloc_3,
    "jemalloc": lambda: existing(SYSTEM_LIBRARIES / "libjemalloc.so.2"),
    "tcmalloc": lambda: existing(SYSTEM_LIBRARIES / "libtcmalloc_minimal.so.4"),
    SCUDO: lambda: existing(SCUDO_LIBRARY),
    MOAT: lambda: existing(MOAT_LIBRARY, "run make"),
    UNGUARDED: moat_without_guard,
    SAMPLED: lambda: existing(MOAT_LIBRARY, "run make"),
}

# Moat is compared with these. glibc is among them because it wins some workloads.
PEERS = [name for name in LOCATORS if name not in (MOAT, *YARDSTICKS)]
