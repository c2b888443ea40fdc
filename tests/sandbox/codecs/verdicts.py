"""The sandbox's part of the benchmark's report, on made-up readings whose answers are known."""

import unittest

from driver import sandbox_tables
from driver.figures import Samples
from driver.results import Reading


def samples(values: dict[str, dict[str, float]]) -> Samples:
    return Samples(
        Reading(case, side, 0, value)
        for case, sides in values.items()
        for side, value in sides.items()
    )


def row(values: Samples, start: str) -> list[str]:
    return next(row[1:] for row in sandbox_tables.rows(values) if row[0].startswith(start))


def times(plain: float, sandboxed: float) -> dict[str, float]:
    return {"plain": plain} | dict.fromkeys(sandbox_tables.SIDES, sandboxed)


class Verdicts(unittest.TestCase):
    def test_the_mean_is_judged_and_the_worst_case_stands_beside_it(self) -> None:
        values = samples({"png/small": times(1, 1.44), "png/large": times(50, 50)})
        figure = "1.200; worst 1.44 (small)"
        self.assertEqual(row(values, "PNG in wasm"), ["at most 1.25", figure, "met"])
        self.assertEqual(row(values, "PNG in a process"), ["at most 1.1", figure, "**missed**"])
        self.assertIn("| **worst** | - | 1.44 |", "".join(sandbox_tables.sections(values)))

    def test_jpeg_is_judged_with_the_same_simd_on_both_sides(self) -> None:
        values = samples({"jpeg/a": times(1, 3), "jpeg-scalar/a": times(3, 3.3)})
        found = [each[1:] for each in sandbox_tables.rows(values) if each[0].startswith("JPEG")]
        expected = [
            ["at most 1.25", "1.100; worst 1.10 (a)", "met"],
            ["none", "3.000; worst 3.00 (a)", ""],
            ["at most 1.1", "3.000; worst 3.00 (a)", "**missed**"],
        ]
        self.assertEqual(found, expected)

    def test_calls_and_memory_are_judged_in_their_units(self) -> None:
        values = samples({"call": {"wasm": 31e-9}, "crowd/500": {"process": 900_000}})
        self.assertEqual(row(values, "an empty call into wasm")[1:], ["31.0", "**missed**"])
        self.assertEqual(row(values, "500 process")[1:], ["0.900", "met"])
        self.assertEqual(row(values, "2,000 wasm")[1:], ["", "not measured"])


if __name__ == "__main__":
    unittest.main()
