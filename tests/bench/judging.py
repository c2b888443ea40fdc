"""The benchmark's verdicts, on made-up races whose answers are known."""

import json
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from driver import inspection, races, report, results, scans, targets
from driver.allocators import Allocator
from driver.build import BenchError
from driver.figures import Estimate, mean_ratio
from driver.results import Gap, Pause, Scan, Timing, Totals
from driver.saved import Saved
from driver.verdicts import judge

# None is a crash in the last round, after good ones of one second.
Seconds = dict[str, dict[str, float | None]]
ROUNDS = 3


class Judging(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(TemporaryDirectory()))
        self.enterContext(patch.object(results, "RESULTS", folder))

    def save_race(self, name: str, seconds: Seconds, version: int = 1) -> None:
        runs: list[dict[str, object]] = [
            {
                "workload": workload,
                "allocator": allocator,
                "round": number,
                "outcome": "crash" if time is None and number == ROUNDS else "ok",
                "wall_seconds": time or 1,
                "peak_rss_bytes": 1 << 20,
                "figures": {},
                "a_later_field": True,
            }
            for allocator, times in seconds.items()
            for workload, time in times.items()
            for number in range(1, ROUNDS + 1)
        ]
        saved = {
            "version": version,
            "allocators": [{"name": allocator} for allocator in seconds],
            "workloads": [{"name": workload} for workload in seconds["glibc"]],
            "runs": runs,
        }
        results.path_of(name).write_text(json.dumps(saved))

    def row(self, start: str) -> list[str]:
        return next(row for row in targets.rows(Saved()) if row[0].startswith(start))

    def test_runs_that_were_disturbed_do_not_move_a_ratio(self) -> None:
        pairs = [(9.0, 4.0), (2.0, 4.0), (8.0, 4.0), (2.0, 7.0), (7.0, 4.0)]
        self.assertAlmostEqual(mean_ratio([pairs]), 0.5)

    def test_the_fastest_peer_is_one_peer_for_all_programs(self) -> None:
        seconds: Seconds = {
            "glibc": {"lua": 4, "jq": 4},
            "jemalloc": {"lua": 1, "jq": 9},
            "tcmalloc": {"lua": 2, "jq": 2},
            "moat": {"lua": 1, "jq": 4.84},
        }
        self.save_race("programs", seconds)
        self.assertEqual(
            self.row("real programs, time against the fastest peer (tcmalloc)")[1:],
            ["at most 1", "1.100 (1.100 to 1.100)", "**missed**"],
        )
        self.assertEqual(self.row("each real program")[3], "**missed** (on jq)")

    def test_a_crash_never_meets_a_target(self) -> None:
        seconds: Seconds = {"glibc": {"lua": 4, "jq": 4}, "moat": {"lua": 1, "jq": None}}
        self.save_race("programs", seconds)
        self.assertEqual(self.row("real programs, time against glibc")[3], "not measured")
        self.assertEqual(self.row("each real program")[3], "not measured on jq")
        self.assertIn("**jq failed on moat** (crash)", report.render(Saved()))

    def test_a_tie_is_not_faster_and_a_missing_peer_is_not_beaten(self) -> None:
        names = ("glibc", "scudo", "moat")
        self.save_race("stress", {name: {"one_thread": 1} for name in names})
        against = "each stress workload, time against"
        self.assertEqual(self.row(f"{against} scudo")[3], "**missed** (on one_thread)")
        self.assertEqual(self.row(f"{against} mimalloc-secure")[3], "not measured")

    def test_nothing_is_met_without_results(self) -> None:
        self.assertEqual({row[3] for row in targets.rows(Saved())}, {"not measured"})

    def test_an_interval_across_the_limit_is_called_noise(self) -> None:
        self.assertEqual(judge("", Estimate(1, (0.9, 1.2)), 1.1)[3], "met, within noise")
        self.assertEqual(judge("", Estimate(1, (0.9, 1.05)), 1.1)[3], "met")

    def test_version_1_is_read_and_a_later_one_is_refused(self) -> None:
        results.path_of("scaling").write_text(
            '{"version": 1, "records": [{"case": "threads", "allocator": "moat", "base": 40,'
            ' "tenfold": 50, "a_later_field": 1}]}'
        )
        self.assertEqual(self.row("instructions for each call, 4 to")[2:], ["1.250", "**missed**"])
        self.save_race("programs", {"glibc": {"lua": 1}}, version=2)
        self.assertRaisesRegex(BenchError, "has version 2", Saved)

    def test_strict_is_judged_against_the_default_and_against_scudo(self) -> None:
        seconds = {"glibc": 1, "scudo": 2.2, "moat": 2, "moat-strict": 2.4}
        self.save_race("programs", {name: {"lua": time} for name, time in seconds.items()})
        against = "real programs with `preset=strict`, time against"
        self.assertEqual(self.row(f"{against} the default")[2:], ["1.200 (1.200 to 1.200)", "met"])
        self.assertEqual(self.row(f"{against} Scudo")[3], "**missed**")

    def test_a_tool_that_ran_once_is_compared_within_its_round(self) -> None:
        leaks = [Timing("lua", "moat leaks", 1, 3, 0), Timing("lua", "moat leaks", 2, 1, 0)]
        results.save("inspection", [*leaks, Timing("lua", "valgrind", 1, 20, 0)])
        self.assertEqual(self.row("`moat leaks`, time against Val")[2:], ["0.150", "**missed**"])
        self.assertEqual(self.row("`moat leaks`, time against heaptrack")[3], "not measured")
        self.assertIn("**A partial inspection.**", report.render(Saved()))

    def test_the_worst_profile_is_the_one_that_is_judged(self) -> None:
        results.save("inspection", [Timing("jq", "moat profile", 1, 1, 0)])
        sampled = [Totals("jq", "moat profile", size, 10, 10) for size in (101, 94, 100)]
        truth = Totals("jq", "moat profile --exact", 100, 10, 10)
        results.save("inspection-totals", [*sampled, truth])
        error = "`moat profile`, percent of error in"
        self.assertEqual(self.row(f"{error} bytes in total")[2:], ["6.000", "**missed** (on jq)"])
        self.assertEqual(self.row(f"{error} calls")[3], "met")

    def test_a_run_with_other_output_loses_its_row(self) -> None:
        outputs = iter([b"right", b"right", b"wrong"])
        self.enterContext(patch.object(inspection, "execute", return_value=(1, 0)))
        self.enterContext(patch.object(inspection, "program_output", lambda *_: next(outputs)))
        runs = inspection.Inspection(Allocator("moat", None))
        runs.warm_up("lua")
        for number in (1, 2, 3):
            runs.take_turn("lua", "moat", number)
        found = runs.findings.without_failures()
        self.assertEqual(found.timings, [])
        self.assertEqual(found.gaps(), [Gap("lua under moat", "its output was not glibc's")])

    def test_a_pause_is_divided_by_the_heap_that_was_live(self) -> None:
        waits = [Pause("sweep", 128, scans.GIB // 4, 0.02), Pause("sweep", 1024, scans.GIB, 0.03)]
        results.save("pauses", waits)
        row = self.row("longest pause of Redis in a sweep")
        self.assertEqual(row[2:], ["80.000", "**missed** (on 128 MiB)"])

    def test_a_size_that_was_left_out_is_named_and_not_met(self) -> None:
        results.save("scans", [Scan("tree", gib * scans.GIB, 1, gib) for gib in (1, 2, 5)])
        results.save("scans-gaps", [Gap("a tree of 10 GiB", str(scans.shortage(1 << 60)))])
        self.assertEqual(self.row("a scan, time")[2:], ["1.000", "not measured on 10 GiB"])
        self.assertIn("**No figures for a tree of 10 GiB:** it needs", report.render(Saved()))

    def test_charts_that_cannot_be_drawn_are_an_error(self) -> None:
        with patch.object(races, "COMMAND", Path("/bin/false")):
            self.assertRaisesRegex(BenchError, "cannot draw", races.draw_charts, "programs")


if __name__ == "__main__":
    unittest.main()
