"""Runs the chosen parts, and prints the report."""

import argparse
import signal
import sys
import time

from . import races, report, results, tradeoff
from .build import RESULTS, BenchError, note
from .options import parse
from .parts import PARTS, Plan
from .prepare import prepare
from .results import Omission
from .saved import Saved


def measure(options: argparse.Namespace) -> list[str]:
    """Returns what went wrong. One part's failure does not cost the others their turn."""
    plan = Plan(options.runs, options.allocators, options.workloads)
    if not options.parts:
        note("all the parts take about 100 minutes on 2 cores; bench/run --help lists them")
    results.save("unbuilt", [Omission(*each) for each in prepare().items()])
    for name in dict.fromkeys(options.parts or PARTS):
        start = time.monotonic()
        try:
            PARTS[name](plan)
            note(f"{name} took {time.monotonic() - start:.0f} s")
        except BenchError as error:
            note(str(error))
            plan.failures.append(f"the part {name} did not finish, so its figures are not new")
    return plan.failures


def main() -> int:
    options = parse()
    # Or the race would go on without the driver.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failures: list[str] = []
    try:
        if options.report and not any(RESULTS.glob("*.json")):
            raise BenchError("nothing is saved in build/bench/results; run make bench")
        if not options.report:
            failures += measure(options)
        saved = Saved()
        print(report.render(saved), flush=True)
        for name, race in saved.races.items():
            if race.runs:
                races.draw_charts(name)
        tradeoff.draw(saved)
    except (BenchError, OSError) as error:
        failures.append(str(error))
    except KeyboardInterrupt:
        note("interrupted; --report shows the parts that were finished")
        return 130
    for failure in failures:
        note(failure)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
