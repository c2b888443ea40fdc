"""Seeded programs with one known bad access or none must get the right verdict at each level.

Each function reaches an object of some kind by a chain of random steps, and accesses it in some
way. MOAT_SEED chooses other programs.
"""

import os
import unittest
from dataclasses import dataclass
from random import Random

from support import CC, HERE, VERIFY, InFolder

SEED = int(os.environ.get("MOAT_SEED", "1"))
PROGRAMS = 100
TYPES = ["char", "short", "int", "long", "double", "__int128"]
COUNTS = [1, 2, 3, 7, 16, 33, 255, 256, 1000, 9000, 70000]

# Each declares `p`, with COUNT elements of T.
HEAP = [
    "T *p = use(calloc(COUNT, sizeof(T)));",
    "T *p = use(realloc(filled(0, 40), COUNT * sizeof(T)));",
]
VARIABLES = [
    "T array[COUNT]; T *p = array; use(array);",
    "T array[COUNT]; T *p = use(array);",
    "T array[hidden(COUNT)]; T *p = array; use(array);",
    "static T array[COUNT]; T *p = array; use(array);",
    "static T array[COUNT]; T *p = use(array);",
]

# Each moves `p` by STEP elements, and keeps track of where it came from.
STEPS = [
    "p += STEP;",
    "p += hidden(STEP);",
    "p = hidden(1) ? p + STEP : (T *)use(NULL);",
    "for (long turn = hidden(2); turn != 0; turn--) p += turn == 1 ? STEP : hidden(0);",
    "p = (T *)((char *)p + hidden(STEP) * (long)sizeof(T));",
]
# After these, `p` is a root again.
HANDOVERS = ["p = use(p);", "{ T *volatile kept = p; p = kept; }"]

# Each touches element AT, and some all from element FROM on.
WRITES = [
    "p[AT] = (T)hidden(1);",
    "p[hidden(AT)] = 1;",
    "memset(p + hidden(AT), 1, hidden(sizeof(T)));",
    "memcpy(p + AT, filled(1, sizeof(T)), sizeof(T));",
    "for (long i = hidden(FROM), end = hidden(AT + WAY); i != end; i += WAY) p[i] = (T)i;",
    "for (T *q = p + FROM, *end = p + hidden(AT + WAY); q != end; q += WAY) *q = 3;",
]
READS = [
    "sum = p[AT];",
    "sum = p[FROM] + p[hidden(AT)];",
    "for (long i = hidden(FROM), end = hidden(AT + WAY); i != end; i += WAY) sum += p[i];",
    "for (long i = FROM; hidden(i) != AT + WAY; i += WAY) sum += p[i];",
]


@dataclass
class Program:
    text: str
    verdict: tuple


def generate(random, number):
    count = random.choice(COUNTS)
    kind = random.choice([None, None, "overflow", "overflow", "use-after-free"])
    lines = [random.choice(HEAP if kind == "use-after-free" else HEAP + VARIABLES), "T *start = p;"]
    if "array" in lines[0]:  # the optimiser takes any index into an array of one for zero
        count = max(count, 2)
    place = 0
    for _ in range(random.randrange(4)):
        # The optimiser may take a pointer that is far outside a variable for no pointer into it.
        strays = "array" not in lines[0] and random.random() < 0.4
        target = random.randint(-3000, 3000) if strays else random.randint(0, count)
        lines.append(random.choice(STEPS).replace("STEP", f"({target - place}L)"))
        place = target
        if (kind is None or 0 <= place <= count) and random.random() < 0.4:
            lines.append(random.choice(HANDOVERS))
    first = random.randrange(count)
    at = random.choice([0, count - 1, random.randrange(count)])
    if kind == "overflow":
        at = random.choice(
            [-1, count, count, -random.randint(1, 5000), count + random.randrange(5000)]
        )
    if kind == "use-after-free":
        lines.append("free(use(start));")
    access = random.choice(["read", "write"])
    statement = random.choice(READS if access == "read" else WRITES)
    if (
        kind == "overflow" and "array" in lines[0]
    ):  # or it may drop an access that it can see is bad
        statement = statement.replace("AT", "hidden(AT)", 1)
    for name, value in (
        ("AT", at - place),
        ("FROM", first - place),
        ("WAY", 1 if first <= at else -1),
    ):
        statement = statement.replace(name, f"({value}L)")
    lines += ["T sum = 0;", statement, "hidden((long)sum); use(start);"]
    body = "\n    ".join(lines).replace("COUNT", str(count))
    text = f"CASE(program_{number}) {{\n    typedef {random.choice(TYPES)} T;\n    {body}\n}}\n"
    return Program(text, (kind, access) if kind else ())


class Generated(InFolder):
    def expect_verdicts(self, level, seed):
        random = Random(seed)
        programs = [generate(random, number) for number in range(PROGRAMS)]
        self.write("programs.c", '#include "cases.h"\n' + "".join(each.text for each in programs))
        self.succeed("clang-19", "-c", HERE / "unchecked.c")
        self.succeed(*CC, VERIFY, level, "-w", f"-I{HERE}", "programs.c", "unchecked.o")
        for number, program in enumerate(programs):
            _, reports = self.observe("./a.out", f"program_{number}", options="on_error=abort")
            with self.subTest(level=level, seed=seed, text=program.text):
                found = [(report["kind"], report["access"]) for report in reports]
                self.assertEqual(found, [program.verdict] if program.verdict else [], reports)

    def test_every_level(self):
        for number, level in enumerate(["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"]):
            self.expect_verdicts(level, 10 * SEED + number)


if __name__ == "__main__":
    unittest.main()
