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
    """Unpacks a source package. apt gets lists of its own, so the system's settings stay as is."""
    failure = "its source could not be fetched from Debian"
    listing = run_tool(
        failure,
        *("apt-get", "indextargets", "--no-release-info"),
        *("--format", "$(REPO_URI) $(RELEASE)", "Component: main"),
    )
    archives = sorted({line for line in listing.splitlines() if "/debian/ " in line})
    if not archives:
        raise AbsentError("its source comes from Debian, which is not among apt's sources")
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "sources.list").write_text("".join(f"deb-src {each} main\n" for each in archives))
    apt = ["apt-get", "--quiet"]
    for setting in (
        f"Dir::Etc::SourceList={folder}/sources.list",
        "Dir::Etc::SourceParts=/dev/null",
        f"Dir::State::Lists={folder}/lists",
        f"Dir::Cache={folder}",
    ):
        apt += ["--option", setting]
    # The hooks that follow an update look after the system's own lists and caches.
    (folder / "apt.conf").write_text(
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    )
    run_tool(failure, *apt, "--config-file", folder / "apt.conf", "update")
    run_tool(failure, *apt, "source", package, directory=folder)
    return next(path for path in folder.glob(f"{package}-*") if path.is_dir())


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
