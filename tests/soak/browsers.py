"""Firefox and Chromium draw a local page the same on Moat, in silence, and moat status says what
Moat does in each of their processes. Usage: browsers.py MOAT"""

import collections
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PAGE = """<body><canvas id=c width=600 height=300></canvas><table id=t></table><script>
const pen = c.getContext("2d");
for (let n = 0; n < 2e5; n++) {
    pen.fillStyle = `hsl(${n % 360} 70% 50%)`;
    pen.fillRect(n * 7 % 600, n * 13 % 300, 9, 9);
}
for (let n = 0; n < 5000; n++) t.insertRow().innerHTML = `<td>${n}<td><b>${"é".repeat(n % 40)}</b>`;
const words = JSON.parse(JSON.stringify([...Array(3e5).keys()].map(n => n.toString(36)))).sort();
document.body.prepend(words.filter(word => /a.*b/.test(word)).length);
</script>"""

BROWSERS = {
    "firefox-esr": ["--headless", "--window-size=800,600", "--screenshot", "{picture}"],
    "chromium": ["--headless", "--disable-gpu", "--no-first-run", "--screenshot={picture}"],
}
# With no network, so that neither calls home.
OFFLINE = ["unshare", "--map-current-user", "--net"]


def descendants(pid):
    try:
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return []
    return [pid, *(each for child in " ".join(lists).split() for each in descendants(child))]


def draw(browser, prefix):
    """Gives the picture's digest, the browser's messages, and the last verdict on each process."""
    verdicts = {}
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        page, picture = Path(home, "page.html"), Path(home, "page.png")
        page.write_text('<meta charset="utf-8">' + PAGE)
        flags = [flag.format(picture=picture) for flag in BROWSERS[browser]]
        command = [*OFFLINE, *prefix, browser, *flags, page.as_uri()]
        environment = {"PATH": os.environ["PATH"], "HOME": home, "MOAT_CONFIG": ""}
        with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process:
            deadline = time.monotonic() + 300
            while process.poll() is None:
                if time.monotonic() > deadline:
                    process.kill()
                pids = map(str, descendants(process.pid) or [process.pid])
                status = [sys.argv[1], "status", "--format", "json", *pids]
                lines = subprocess.run(status, capture_output=True, check=False).stdout.splitlines()
                known = [each for each in map(json.loads, lines) if each["library"]]
                verdicts |= {each["pid"]: each for each in known}
                time.sleep(0.2)
        log.seek(0)
        messages = log.read()
        assert process.returncode == 0, messages
        return hashlib.sha256(picture.read_bytes()).hexdigest(), messages, verdicts.values()


for name in BROWSERS:
    expected, _, _ = draw(name, [])
    found, said, seen = draw(name, [sys.argv[1], "run", "--"])
    assert "moat:" not in said, said
    assert found == expected, f"{name} drew something else on Moat"
    tally = collections.Counter(each["reason"] or each["status"] for each in seen)
    assert len(seen) > 2, f"Moat was not seen in the processes of {name}"
    print(f"{name}: the same picture, and no report")
    for verdict, count in tally.items():
        print(f"  {count} processes: {verdict}")
