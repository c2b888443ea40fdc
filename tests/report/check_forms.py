"""Checks what forms.c prints. Usage: check_forms.py COMMAND..."""

import json
import platform
import subprocess
import sys
import unicodedata
from pathlib import Path

RANDOM_REPORTS = 400


def printed(*arguments: str) -> str:
    """Fails on invalid UTF-8."""
    return subprocess.check_output([*sys.argv[1:], *arguments]).decode()


def check_sample(form: str, name: str) -> None:
    expected = Path(__file__).with_name(name).read_text().replace("x86_64", platform.machine())
    found = printed(form)
    assert found == expected, f"{name} differs from:\n{found}"


def random_lines(form: str) -> list[str]:
    lines = printed(form, "random").splitlines()
    assert all(unicodedata.category(letter) != "Cc" for letter in set("".join(lines)))
    return lines


def check_random_json() -> None:
    reports = [json.loads(line) for line in random_lines("json")]
    assert len(reports) == RANDOM_REPORTS
    stacks = [report["stack"] for report in reports if "stack" in report]
    assert len(stacks) > RANDOM_REPORTS / 4
    assert all("inlined" not in stack[-1] for stack in stacks)


def check_random_text() -> None:
    lines = random_lines("text")
    assert all(line.startswith(("moat: ", "  ")) for line in lines)
    assert sum(line.startswith("moat: ") for line in lines) == RANDOM_REPORTS
    assert sum(line.startswith("  bug ") and line.endswith("Z") for line in lines) == RANDOM_REPORTS


check_sample("text", "sample.txt")
check_sample("json", "version_1.jsonl")
check_random_json()
check_random_text()
