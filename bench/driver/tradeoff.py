"""The README's chart: time on real programs against the mistakes that are stopped."""

import itertools
import subprocess

from .allocators import GLIBC, MOAT, PEERS, STRICT
from .build import CHARTS, BenchError
from .mistakes import is_stopped
from .saved import Saved

STYLE = """\
set terminal svg size 720,400 font "sans-serif,13" background "white" noenhanced
set xlabel "time on {programs} real programs, against glibc, with 95% interval (less is better)"
set ylabel "mistakes stopped before harm, %"
set yrange [-22:100]
set ytics 0,25,100 nomirror
set xtics nomirror
set offsets 0.04, 0.08, 0, 0
set border 3
set grid linecolor "#dddddd"
unset key
"""
PLOT = """\
plot $points using 2:5:3:4:6 with xerrorbars pointtype 7 linecolor rgb variable, \
     $points using 2:5:(0):($7 - $5) with vectors nohead linecolor "#bbbbbb", \
     $points using 2:7:1 with labels center
"""
OWN_COLOUR, PEER_COLOUR = 0x0072B2, 0x777777
# The peers that stop little lie close together, so their names take turns.
CROWDED_PERCENT = 10
LOW_LABEL_HEIGHTS = (-8, 13, -16, -8, 8)


def draw(saved: Saved) -> None:
    race, rows = saved.programs, []
    workloads = race.raced("programs")
    low_labels = itertools.cycle(LOW_LABEL_HEIGHTS)
    for name in (*PEERS, MOAT, STRICT):
        trials = [trial for trial in saved.trials if trial.allocator == name]
        time = race.milliseconds.ratio(workloads, name, GLIBC)
        if trials and time:
            low, high = time.interval or (time.value, time.value)
            share = 100 * sum(map(is_stopped, trials)) / len(trials)
            colour = PEER_COLOUR if name in PEERS else OWN_COLOUR
            label = next(low_labels) if share < CROWDED_PERCENT else share + 5
            rows.append(f'"{name}" {time.value} {low} {high} {share} {colour} {label}\n')
    if rows:
        script = STYLE.format(programs=len(workloads)) + f"$points <<END\n{''.join(rows)}END\n"
        drawn = subprocess.run(["gnuplot"], input=(script + PLOT).encode(), capture_output=True)
        if drawn.returncode != 0:
            raise BenchError(f"gnuplot failed: {drawn.stderr.decode()}")
        (CHARTS / "tradeoff.svg").write_bytes(drawn.stdout)
