"""Builds the allocators that no installed package offers, into build/bench/lib."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from .build import BENCH, BUILD, C_FLAGS, GENERATED, LIBRARIES, compile_c, is_stale, note

MIMALLOC_3_VERSION = "3.4.1"


class AbsentError(Exception):
    """An allocator cannot be had here. The report shows the reason."""


def run_tool(failure: str, *command: str | Path, directory: Path | None = None) -> str:
    if shutil.which(command[0]) is None:
        raise AbsentError(f"{failure}, since {command[0]} is not installed")
    outcome = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if outcome.returncode != 0:
        note(outcome.stderr.strip())
        raise AbsentError(failure)
    return outcome.stdout


def mimalloc_3(target: Path) -> None:
    prefix = GENERATED / f"mimalloc-{MIMALLOC_3_VERSION}"
    library = prefix / "lib" / "libmimalloc.so.3"
    if not library.exists():
        note(f"installing mimalloc {MIMALLOC_3_VERSION} from conda-forge")
        run_tool(
            "it could not be installed from conda-forge",
            *("micromamba", "create", "--yes", "--quiet", "--prefix", prefix),
            *("--override-channels", "--channel", "conda-forge", f"mimalloc={MIMALLOC_3_VERSION}"),
        )
    shim = BENCH / "native" / "mimalloc_shim.c"
    if is_stale(target, shim, Path(__file__)):
        flags = ("-shared", "-fPIC", "-fno-plt", str(library), f"-Wl,-rpath,{library.parent}")
        compile_c(target, *C_FLAGS, str(shim), *flags)


def debian_source(package: str, folder: Path) -> Path:
    script = Path(__file__).parents[2] / "scripts" / "source"
    run_tool("its source could not be fetched from Debian", script, folder, package)
    return folder / package


def mimalloc_secure(target: Path) -> None:
    if target.exists():
        return
    note("building mimalloc's secure mode from Debian's source package")
    folder = GENERATED / "mimalloc-secure"
    shutil.rmtree(folder, ignore_errors=True)
    source, objects = debian_source("mimalloc", folder), folder / "objects"
    failure = "Debian's source package did not build"
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DMI_SECURE=ON"]
    settings += [f"-DMI_BUILD_{part}=OFF" for part in ("STATIC", "OBJECT", "TESTS")]
    run_tool(failure, "cmake", "-S", source, "-B", objects, *settings)
    run_tool(failure, "cmake", "--build", objects, "--parallel", str(os.cpu_count()))
    shutil.copy(objects / "libmimalloc-secure.so", target)


def moat_without_guard(target: Path) -> None:
    """The archive holds the library's own objects, less those of the libc guard."""
    archive = BUILD / "libmoat.a"
    if not archive.exists():
        raise AbsentError("build/libmoat.a is missing; run make")
    if is_stale(target, archive, Path(__file__)):
        flags = ("-shared", "-Wl,-z,now,-z,relro,-z,defs,-z,nodelete,-z,initfirst")
        compile_c(target, *flags, "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive")


BUILDERS: dict[str, Callable[[Path], None]] = {
    "mimalloc3": mimalloc_3,
    "mimalloc-secure": mimalloc_secure,
    "moat-unguarded": moat_without_guard,
}


def build() -> dict[str, str]:
    """Returns the reason for each one that is absent."""
    LIBRARIES.mkdir(parents=True, exist_ok=True)
    absent = {}
    for name, builder in BUILDERS.items():
        try:
            builder(LIBRARIES / f"{name}.so")
        except AbsentError as error:
            note(f"{name} is absent: {error}")
            absent[name] = str(error)
    return absent
