"""Runs each case of bugs.c, idioms.c, lanes.c and objects.cpp, however it is compiled."""

import re
import signal
import unittest
from dataclasses import dataclass

from support import CC, CXX, HERE, MOAT, VERIFY, InFolder

SOURCES = ["bugs.c", "idioms.c", "lanes.c", "objects.cpp"]
MARK = re.compile(r"// (overflow|use-after-free|null-pointer) (read|write) (blocked|aborted)$")
FLAGS = ["-g", "-w", "-D_GNU_SOURCE"]
ENDLESS = "loop_that_cannot_end"


@dataclass
class Case:
    name: str
    text: str = ""
    # A mark in a function belongs to the case that follows it.
    mark: tuple = ()
    line: int = 0


def cases_in(source):
    case = Case("")
    for number, line in enumerate((HERE / source).read_text().splitlines(), 1):
        case.text += line
        if found := re.match(r"CASE\((\w+)\)", line):
            case.name = found[1]
        if found := MARK.search(line):
            case.mark, case.line = found.groups(), number
        if line == "}" and case.name:
            yield case
            case = Case("")


class Cases(InFolder):
    def build(self, *flags, sources=SOURCES, compilers=(CC, CXX)):
        self.succeed("clang-19", "-O1", "-c", HERE / "unchecked.c")
        for source in sources:
            self.succeed(
                *compilers[source.endswith("pp")], VERIFY, *FLAGS, *flags, "-c", HERE / source
            )
        objects = [source.split(".")[0] + ".o" for source in sources]
        self.succeed(*compilers[1], *flags, "unchecked.o", *objects, "-o", "cases")
        cases = [case for source in sources for case in cases_in(source)]
        self.assertGreater(len(cases), 3)
        return cases

    def expect(self, case, options=""):
        status, reports = self.observe("./cases", case.name, options=options)
        if not case.mark:
            self.assertEqual((status, [report["message"] for report in reports]), (0, []))
            return
        self.assertTrue(reports, f"no report, and status {status}")
        last = reports[-1]
        self.assertEqual((last["kind"], last["access"], last["action"]), case.mark, last)
        self.assertEqual(status, -signal.SIGABRT if last["action"] == "aborted" else 0)
        self.assertIn(
            case.line, [frame.get("line") for frame in reports[0]["stack"][:2]], reports[0]
        )

    def expect_all(self, cases, options=""):
        for case in cases:
            with self.subTest(case.name, options=options):
                self.expect(case, options)

    def test_unoptimised(self):
        self.expect_all(self.build("-O0"))

    def test_lightly_optimised(self):
        self.expect_all(self.build("-O1", "-fno-pie", "-no-pie"))

    def test_optimised_for_size(self):
        self.expect_all(
            self.build("-Os", "-fdata-sections", "-ffunction-sections", "-Wl,--gc-sections")
        )

    def test_optimised_for_this_processor(self):
        self.expect_all(self.build("-O3", "-march=native", "-fstack-protector-strong"))

    def test_optimised_at_link_time(self):
        self.expect_all(self.build("-O2", "-flto"))

    def test_thinly_optimised_at_link_time(self):
        self.expect_all(self.build("-O2", "-flto=thin", "-fuse-ld=lld", "-Wl,--gc-sections"))

    def test_optimised_with_any_options(self):
        cases = self.build("-O2")
        self.expect_all(cases)
        quick = [case for case in cases if case.name != ENDLESS]
        self.expect_all(quick, "preset=strict")
        # Whether a block stays in place depends on the options.
        idioms = [case for case in cases if not case.mark and "kept_through" not in case.name]
        self.expect_all(idioms, "preset=fast")
        self.expect_all(idioms, "sample=1,trace=on")

    def test_a_program_that_continues_reads_zeros(self):
        for case in self.build("-O2", sources=["bugs.c", "lanes.c"]):
            if case.mark and case.mark[2] == "aborted":
                with self.subTest(case.name):
                    status, reports = self.observe(
                        "./cases", case.name, options="on_error=continue"
                    )
                    self.assertEqual(status, -signal.SIGABRT if case.name == ENDLESS else 0)
                    self.assertEqual(reports[0]["kind"], case.mark[0])

    def test_writes_alone(self):
        cases = self.build("-O2", "-fmoat-checks=writes")
        self.expect_all([case for case in cases if "read" not in case.mark])
        self.assertEqual(self.observe("./cases", "load_from_another_block")[1], [])

    def test_the_harm_without_the_checks(self):
        plain = (["clang-19"], ["clang++-19"])
        cases = self.build("-O1", sources=["bugs.c"], compilers=plain)
        harmful = [case for case in cases if "UNHARMED" in case.text]
        self.assertGreater(len(harmful), 10)
        for case in harmful:
            with self.subTest(case.name):
                self.assertNotEqual(self.attempt("./cases", case.name).returncode, 0)
        self.assertEqual(self.observe(MOAT, "run", "./cases", "store_into_another_block"), (4, []))


if __name__ == "__main__":
    unittest.main()
