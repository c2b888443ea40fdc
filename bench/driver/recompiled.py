"""Debian's sources of real projects, built by their own tools with each compiler."""

import os
import resource
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .build import BENCH, BUILD, C_FLAGS, ENVIRONMENT, GENERATED, BenchError, note

SOURCES = BUILD / "sources"
FOLDER = GENERATED / "recompiled"

PLAIN = "clang"
CHECKED = "moat cc"
WRITES = "moat cc, writes"
ASAN = "AddressSanitizer"

# For C and C++. Flags are part of the compiler's name, so that they reach every link.
COMPILERS = {
    PLAIN: ("clang-19", "clang++-19"),
    CHECKED: ("moat cc", "moat c++"),
    WRITES: ("moat cc -fmoat-checks=writes", "moat c++ -fmoat-checks=writes"),
    ASAN: ("clang-19 -fsanitize=address", "clang++-19 -fsanitize=address"),
}


@dataclass(frozen=True)
class Project:
    """Shell commands, which run in a copy of the package. Only `build` counts as compile time."""

    package: str
    configure: str
    build: str
    workload: str
    tests: str


PROJECTS = {
    # Debian's own Makefile is for its packaging, and the package has no tests.
    "lua": Project(
        "lua5.4",
        configure="rm src/luac.c && "
        "echo '#define DEB_HOST_MULTIARCH \"\"' >src/lua5.4-deb-multiarch.h",
        build="$CC $CFLAGS -DLUA_USE_LINUX src/*.c -o lua -lm",
        workload='./lua "$PROGRAMS/search.lua" "$INPUTS/documents.txt"',
        tests='./lua "$PROGRAMS/every_feature.lua"',
    ),
    "sqlite": Project(
        "sqlite3",
        # The two macros make up for Debian's patches, which its own tests do not expect.
        configure="BUILD_CC=cc ./configure --enable-fts5 --disable-readline "
        "CPPFLAGS='-DSQLITE_ENABLE_DBPAGE_VTAB -DSQLITE_MAX_DEFAULT_PAGE_SIZE=8192' && "
        "make sqlite3.c shell.c",
        build="make sqlite3",
        workload='./sqlite3 -bail :memory: ".cd \\"$INPUTS\\"" ".read \\"$PROGRAMS/shop.sql\\""',
        # They refuse to run as root. Those of misuse read connections that they have freed.
        tests="make testfixture && chmod -R a+w . && "
        "$([ $(id -u) != 0 ] || echo setpriv --reuid=nobody --regid=nogroup --clear-groups) "
        "env OMIT_MISUSE=1 ./testfixture test/veryquick.test --verbose=0",
    ),
    "zlib": Project(
        "zlib",
        configure="./configure --static",
        build="make minigzip",
        workload='./minigzip <"$INPUTS/orders.xml" >packed && '
        "./minigzip -d <packed >/dev/null && ./minigzip -d <packed",
        tests="make test",
    ),
    # Without its assembly, which no compiler could check.
    "zstd": Project(
        "libzstd",
        configure="true",
        build="make -C programs zstd ZSTD_NO_ASM=1 ZSTD_LEGACY_SUPPORT=0 CFLAGS=$CFLAGS",
        workload='for level in 1 3 9; do programs/zstd -q -$level <"$INPUTS/orders.xml" >packed && '
        "programs/zstd -q -d <packed; done",
        tests="make -C tests fuzzer zstreamtest ZSTD_NO_ASM=1 CFLAGS=$CFLAGS && "
        "tests/fuzzer -s1 -i300 && tests/zstreamtest -s1 -i100",
    ),
    "jsoncpp": Project(
        "libjsoncpp",
        configure="meson setup out --buildtype=plain --default-library=static",
        build="ninja -C out libjsoncpp.a && "
        '$CXX $CXXFLAGS -Iinclude "$PROGRAMS/regroup.cpp" out/libjsoncpp.a -o regroup',
        workload='./regroup <"$INPUTS/orders.json"',
        tests="meson test -C out --print-errorlogs --timeout-multiplier 10 "
        "unittest_jsoncpp_test unittest_jsontestrunner",
    ),
}


def folder_of(name: str, compiler: str) -> Path:
    return FOLDER / "-".join([name, *compiler.replace(",", "").split()])


def settings_for(compiler: str) -> dict[str, str]:
    c, cxx = COMPILERS[compiler]
    return {
        "PATH": f"{BUILD}:{ENVIRONMENT['PATH']}",
        **{"CC": c, "CXX": cxx, "CFLAGS": "-O2", "CXXFLAGS": "-O2"},
        **{"PROGRAMS": str(BENCH / "programs"), "INPUTS": str(GENERATED / "inputs")},
        "ASAN_OPTIONS": "detect_leaks=0",
    }


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def carry_out(command: str, name: str, compiler: str) -> float:
    """Gives the processor time. Any report is a failure, even where the command hides it."""
    folder = folder_of(name, compiler)
    log = folder / "moat-bench.log"
    reports = folder / "moat-reports.log"
    jobs = {"MAKEFLAGS": f"-j{os.cpu_count()}", "MOAT_OPTIONS": f"report=file:{reports}"}
    before = children_seconds()
    with log.open("ab") as output:
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=folder,
            env=ENVIRONMENT | settings_for(compiler) | jobs,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=False,
        )
    if reports.exists():
        raise BenchError(f"{name} with {compiler} was reported on: see {reports}")
    if done.returncode != 0:
        raise BenchError(f"{name} with {compiler}: `{command}` failed; see {log}")
    return children_seconds() - before


def set_up(*command: str) -> None:
    if subprocess.run(command, cwd=BENCH.parent, stdout=2, check=False).returncode != 0:
        raise BenchError(f"{shlex.join(command)} failed")


def make_plugin() -> None:
    set_up("make", "-s", "compiler")


def prepare() -> None:
    make_plugin()
    set_up("scripts/source", str(SOURCES), *(project.package for project in PROJECTS.values()))


def build(name: str, compiler: str) -> float:
    """From scratch. Gives the compile time."""
    note(f"building {name} with {compiler}")
    project = PROJECTS[name]
    shutil.rmtree(folder_of(name, compiler), ignore_errors=True)
    shutil.copytree(SOURCES / project.package, folder_of(name, compiler), symlinks=True)
    carry_out(project.configure, name, compiler)
    return carry_out(project.build, name, compiler)


def native(name: str, compiler: str) -> Path:
    """Builds native/NAME.c."""
    make_plugin()
    folder_of(name, compiler).mkdir(parents=True, exist_ok=True)
    flags = shlex.join([*C_FLAGS, str(BENCH / "native" / f"{name}.c"), "-o", name])
    carry_out(f"$CC {flags}", name, compiler)
    return folder_of(name, compiler) / name


def main() -> None:
    """`make test-recompiled`: each project's own tests, with every access checked."""
    prepare()
    for name, project in PROJECTS.items():
        build(name, CHECKED)
        note(f"testing {name}")
        carry_out(project.tests, name, CHECKED)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        raise SystemExit(f"bench: {error}") from None
