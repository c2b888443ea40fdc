"""moat cc under build systems, beside unchecked code, and with bad input."""

import os
import shutil
import signal
import unittest
from pathlib import Path

from support import CC, CXX, MOAT, InFolder

BUILD = Path(MOAT).parent
TOOLS = {"CC": "moat cc", "CXX": "moat c++", "PATH": f"{BUILD}:{os.environ['PATH']}"}

LIBRARY = """
int table[4];
void set(int *array, int index) { array[index] = 1; }
int get(const int *array, int index) { return array[index]; }
"""
# With one argument it overflows a block, with two the library's global, and with three it reads.
PROGRAM = """
#include <stdlib.h>
#ifdef __cplusplus
extern "C" {
#endif
extern int table[4];
void set(int *array, int index);
int get(const int *array, int index);
#ifdef __cplusplus
}
#endif
int main(int count, char **arguments) {
    int *block = (int *)calloc(3, sizeof(int));
    set(block, count == 2 ? 1000 : 2);
    set(table, count == 3 ? 4 : 3);
    return get(block, count == 4 ? 3 : 0) == 7 || table[3] != (count != 3);
}
"""
LOADER = """
#include <dlfcn.h>
#include <stdlib.h>
int main(void) {
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("./libset.so", RTLD_NOW);
        void (*set)(int *, int) = dlsym(library, "set");
        set(malloc(20), round == 1 ? 5 : 4);
        set(dlsym(library, "table"), round == 2 ? 4 : 3);
        dlclose(library);
    }
}
"""
EARLY_LIBRARY = "int *early = new int(5);"
OWN_NEW = """
#include <cstdlib>
extern int *early;
void *operator new(std::size_t size) {
    auto *block = static_cast<volatile char *>(std::malloc(size));
    block[size - 1] = 0;
    return const_cast<char *>(block);
}
int main() { return *early - 5; }
"""


class WithSources(InFolder):
    def setUp(self):
        super().setUp()
        self.write("set.c", LIBRARY)
        self.write("main.c", PROGRAM)
        self.write("main.cpp", PROGRAM)

    def kinds(self, *command):
        status, reports = self.observe(*command)
        return status, [(each["kind"], each.get("storage"), each["action"]) for each in reports]

    def expect_checked(self, *command):
        self.assertEqual(self.kinds(*command), (0, []))
        self.assertEqual(self.kinds(*command, "a"), (0, [("overflow", None, "blocked")]))
        aborted = (-signal.SIGABRT, [("overflow", None, "aborted")])
        self.assertEqual(self.kinds(*command, "a", "b", "c"), aborted)


class BuildSystems(WithSources):
    def test_make(self):
        self.write("Makefile", "CFLAGS = -O2 -Werror -MMD\nmain: main.o set.o\n")
        self.succeed("make", **TOOLS)
        self.expect_checked("./main")
        self.assertEqual(self.kinds("./main", "a", "b"), (0, [("overflow", "global", "blocked")]))

    def test_cmake(self):
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.18)\nproject(p C CXX)\n"
            "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\nadd_library(set SHARED set.c)\n"
            "add_executable(main main.cpp)\ntarget_link_libraries(main set)\n"
            "target_precompile_headers(main PRIVATE <stdlib.h>)\n",
        )
        self.succeed("cmake", "-Bout", "-DCMAKE_BUILD_TYPE=Release", **TOOLS)
        self.succeed("cmake", "--build", "out", **TOOLS)
        self.expect_checked("out/main")

    def test_meson(self):
        self.write(
            "meson.build",
            "project('p', 'c', default_options: ['werror=true'])\n"
            "executable('main', 'main.c', link_with: shared_library('set', 'set.c'))\n",
        )
        self.succeed("meson", "setup", "out", **TOOLS)
        self.succeed("ninja", "-C", "out", **TOOLS)
        self.expect_checked("out/main")

    def test_autoconf(self):
        self.write(
            "configure.ac",
            "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_FUNC([strdup], [], [exit 1])\n"
            "AC_CHECK_FUNC([no_such_function], [exit 1])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        )
        self.write("Makefile.in", "CC = @CC@\nCFLAGS = @CFLAGS@\nmain: main.o set.o\n")
        self.succeed("autoconf")
        self.succeed("./configure", **TOOLS)
        self.succeed("make", PATH=TOOLS["PATH"])
        self.expect_checked("./main")


class Linking(WithSources):
    def test_a_checked_library_in_an_unchecked_program(self):
        self.succeed(*CC, "-O2", "-shared", "-fPIC", "-Wl,-z,defs", "set.c", "-o", "libset.so")
        self.succeed("gcc", "main.c", "./libset.so", "-o", "main")
        self.assertEqual(self.kinds("./main"), (0, []))
        self.expect_checked(MOAT, "run", "./main")

    def test_an_unchecked_library_in_a_checked_program(self):
        self.succeed("gcc", "-shared", "-fPIC", "set.c", "-o", "libset.so")
        self.succeed(*CC, "main.c", "./libset.so", "-o", "main")
        self.assertEqual(self.kinds("./main"), (0, []))

    def test_a_library_that_comes_and_goes(self):
        self.write("loader.c", LOADER)
        self.succeed(*CC, "-shared", "-fPIC", "set.c", "-o", "libset.so")
        self.succeed("gcc", "loader.c", "-o", "loader")
        self.assertEqual(self.kinds("./loader"), (0, [("overflow", "global", "blocked")]))
        _, reports = self.observe(MOAT, "run", "./loader")
        self.assertEqual([report["block_size"] for report in reports], [20, 16])

    def test_checked_code_that_runs_before_its_constructors(self):
        self.write("early.cpp", EARLY_LIBRARY)
        self.write("own.cpp", OWN_NEW)
        self.succeed("g++", "-shared", "-fPIC", "early.cpp", "-o", "libearly.so")
        self.succeed(*CXX, "own.cpp", "./libearly.so", "-o", "main")
        self.assertEqual(self.kinds("./main"), (0, []))

    def test_a_longer_global_of_the_program_takes_the_place_of_a_librarys(self):
        self.write("short.c", "char text[10]; void put(int index) { text[index] = 1; }")
        self.write(
            "long.c", "char text[99]; void put(int); int main() { put(50); return !text[50]; }"
        )
        self.succeed(*CC, "-O2", "-shared", "-fPIC", "short.c", "-o", "libshort.so")
        self.succeed(*CC, "long.c", "./libshort.so")
        self.assertEqual(self.kinds("./a.out"), (0, []))

    def test_static(self):
        self.succeed(*CC, "-static", "main.c", "set.c", "-o", "main")
        self.expect_checked("./main")

    def test_arguments_in_a_file_and_bitcode_compiled_twice(self):
        self.write("arguments", "-c -emit-llvm -Werror set.c")
        self.succeed(*CC, "@arguments")
        self.succeed(*CC, "-O2", "main.c", "set.bc", "-o", "main")
        self.expect_checked("./main")

    def test_what_does_not_link_draws_no_warning(self):
        self.write("empty.s", "")
        for words in (
            ["-E", "set.c"],
            ["-c", "empty.s"],
            ["-fsyntax-only", "set.c"],
            ["--version"],
        ):
            self.assertEqual(
                self.succeed(*CC, "-Werror", "-fmoat-checks=writes", *words).stderr, ""
            )

    def test_leaks_are_found_in_a_checked_program(self):
        self.succeed(*CC, "-g", "main.c", "set.c", "-o", "main")
        done = self.attempt(MOAT, "leaks", "--", "./main")
        self.assertEqual(done.returncode, 23)
        self.assertIn("main.c:", done.stdout + done.stderr)


class Exemptions(WithSources):
    def test_an_ignore_list(self):
        for entry, is_exempt in (("fun:g?t", True), ("src:set.c", True), ("fun:set", False)):
            self.write("list", f"# a comment\n{entry}\n")
            self.succeed(*CC, "-O2", "-flto", "-fmoat-ignorelist=list", "main.c", "set.c")
            self.assertEqual(self.kinds("./a.out", "a", "b", "c")[1] == [], is_exempt, entry)

    def test_a_template_by_its_name_in_a_list_for_addresssanitizer(self):
        self.write("list", "[address]\nfun:text::peek<*>\n")
        self.write(
            "peek.cpp",
            "namespace text { template <class T> T peek(T *p) { return p[3]; } }\n"
            "int main() { return text::peek(new int[3]) * 0; }",
        )
        for flags, count in ((["-fmoat-ignorelist=list"], 0), ([], 1)):
            self.succeed(*CXX, *flags, "peek.cpp")
            self.assertEqual(len(self.kinds("./a.out")[1]), count)


class BadInput(WithSources):
    def expect_error(self, words, *command, **settings):
        done = self.attempt(*command, **settings)
        self.assertGreater(done.returncode, 0)
        self.assertRegex(done.stderr, words)

    def test_options(self):
        self.write("list", "func:get\n")
        for option, words in (
            ("-fmoat-checks=reads", "unknown option '-fmoat-checks=reads'.*writes"),
            ("-fmoat-ignorelist=absent", "ignore list absent: No such file"),
            ("-fmoat-ignorelist=list", "bad ignore list.*line 1"),
            ("-fsanitize=undefined,address", "-fsanitize=address replaces malloc"),
            ("-m32", "checks are for 64-bit"),
        ):
            self.expect_error(words, *CC, "-c", "set.c", option)

    def test_a_missing_clang(self):
        self.expect_error("clang-19 was not found. Install the package clang-19", *CC, PATH="/none")

    def test_another_clang(self):
        self.write("clang", "#!/bin/sh\necho 'Debian clang version 14.0.6'\n")
        (self.folder / "clang").chmod(0o755)
        self.expect_error(
            "is clang 14, .* Install the package clang-19", *CC, PATH=str(self.folder)
        )
        self.expect_error("is not clang", *CC, MOAT_CLANG="gcc")

    def test_a_missing_plugin(self):
        for name in ("moat", "libmoat.so"):
            shutil.copy(BUILD / name, self.folder)
        self.expect_error("moat-checks.so is missing. Install llvm-19-dev", "./moat", "cc", "set.c")

    def test_too_little_address_space(self):
        self.succeed(*CC, "main.c", "set.c")
        self.expect_error("16 TiB of address space", "sh", "-c", "ulimit -v 4000000; ./a.out")


if __name__ == "__main__":
    unittest.main()
