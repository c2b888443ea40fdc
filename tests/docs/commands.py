"""Runs each sh block of the README and the manual with an installed Moat, and follows each link.

A block that changes the machine has a second word after its fence, and tests/soak/system.sh runs
it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Each pair is a pattern in a block, and what is run in its place.
STAND_INS = [
    (r"--out live --pid 4242", "--out live --pid $(sleep 1 >&- & echo $!)"),
    (r"\b4242\b", "$RUNNING"),
    (r"(?m)&$", "& wait_for $!"),
    (r"--runs 30", "--runs 2"),
    (r"bench (-- |--suite)", r"bench --runs 2 \1"),
]


def check_links(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`(?!\])", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        if not path.exists():
            yield f"{page.name}: there is no {target}"
        elif anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text())
            if anchor not in (re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles):
                yield f"{page.name}: {path.name} has no heading for #{anchor}"


def run(script, folder, environment):
    """Gives the output if the script fails. Whatever it leaves running is ended."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        command = ["bash", "-e", "-o", "pipefail", "-c", f". {HERE}/prelude.sh\n{script}"]
        options = {"cwd": folder, "env": environment, "stdout": log, "stderr": log}
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0, **options) as shell:
            shell.stdin.close()
            os.waitid(os.P_PID, shell.pid, os.WEXITED | os.WNOWAIT)
            os.killpg(shell.pid, signal.SIGKILL)
        log.seek(0)
        return log.read()[-2000:] + f"\nstatus {shell.returncode}" if shell.returncode else None


def check_commands(scratch):
    prefix, props = scratch / "prefix", scratch / "props"
    install = ["cmake", "--install", ROOT / "build", "--prefix", prefix]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("MOAT", "MAKE"))
    } | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "MOAT_CONFIG": "",
        "MOAT_WASM2C": f"{ROOT}/build/wabt/bin/wasm2c",
        "ROOT": str(ROOT),
    }
    props.mkdir()
    assert not (failure := run("make_props", props, environment)), failure
    count = 0
    for page in PAGES:
        folder = shutil.copytree(props, scratch / page.stem, symlinks=True)
        for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()):
            script = f"start_running\n{block}" if "4242" in block else block
            for pattern, stand_in in STAND_INS:
                script = re.sub(pattern, stand_in, script)
            count += 1
            if failure := run(script, folder, environment):
                yield f"{page.name}:\n{block}{failure}"
    assert count > 25, f"only {count} blocks were found"


with tempfile.TemporaryDirectory() as temporary:
    problems = [problem for page in PAGES for problem in check_links(page)]
    sys.exit("\n\n".join([*problems, *check_commands(Path(temporary))]) or 0)
