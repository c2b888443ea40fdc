"""Gives damaged recordings to the commands that read them. Usage: recordings.py SECONDS FOLDER"""

import random
import subprocess
import sys
import time
from pathlib import Path

SAMPLES = {
    "trace": Path("cli/tests/trace/version_1.moat").read_bytes(),
    "profile": Path("cli/tests/profile/version_1.moat").read_bytes(),
    "leaks": Path("cli/tests/leaks/version_1_new.moat").read_bytes(),
}
FAILED, HAS_LEAKS = 1, 23

path = Path(sys.argv[2], "damaged.moat")
deadline = time.monotonic() + int(sys.argv[1])
seed = refused = 0
while time.monotonic() < deadline:
    seed += 1
    dice = random.Random(seed)
    command = dice.choice(sorted(SAMPLES))
    damaged = bytearray(SAMPLES[command])
    for _ in range(dice.randint(1, 5)):
        start, source = dice.randrange(8, len(damaged)), dice.randrange(len(damaged))
        patches = [dice.randbytes(1), b"\xff" * 9, b"", damaged[source : source + 20]]
        damaged[start : start + dice.randint(0, 2)] = dice.choice(patches)
    path.write_bytes(damaged)
    run = subprocess.run(["build/moat", command, path], capture_output=True, timeout=20)
    assert run.returncode in (0, FAILED, HAS_LEAKS), f"seed {seed}, {command}: {run.stderr!r}"
    refused += run.returncode == FAILED
assert 0 < refused < seed, f"{refused} of {seed} were refused"
print(f"recordings: {seed} files, {refused} refused")
