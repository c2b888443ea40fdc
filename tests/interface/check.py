"""What users rely on only ever grows: symbols, options, commands and their flags, and the fields
of what Moat writes. Each is listed in a file here or in tests/exports.

The built product must have all that the lists have, and the lists all that they have ever had.
With MOAT_UPDATE_DOCS=1, what is new in the product is added to them."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOAT = str(ROOT / "build/moat")
LISTS = ["tests/interface/*.txt", "tests/exports/*.txt"]


def output(*command, **options):
    options |= {"capture_output": True, "text": True, "check": False, "timeout": 120}
    return subprocess.run(command, **options).stdout


def commands(*words):
    text = output(MOAT, *words, "--help")
    name = " ".join(word for word in ("moat", *words) if word != "1")
    yield name
    flag = None
    for line in text.split("\nExamples:")[0].splitlines():
        if found := re.match(r"  (?:(-\w)(?:, | |$)|    (?=--)|(?=-f))(-[-\w]+)?", line):
            yield from (f"{name} {each}" for each in found.groups() if each)
            flag = found[2] or found[1]
        if values := re.search(r"\[possible values: (.*)\]|^ {10}- ([-\w]+)", line):
            yield from (f"{name} {flag} {each}" for each in (values[1] or values[2]).split(", "))
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.S | re.M)
    for command in re.findall(r"^  (\S+)", listed[1] if listed else "", re.M):
        if command != "help":
            yield from commands(*words, command, *(["1"] if command == "ctl" else []))


def options():
    keys = re.findall(r"^  (\w+): (.*) \[default: ", output(MOAT, "run", "--help"), re.M)
    for key, values in keys:
        yield key
        for value in values.split(", "):
            if word := re.fullmatch(r"(?:or )?([a-z]+)(:\S+)?", value):
                yield f"{key}={word[1]}{':' if word[2] else ''}"


def fields_in(value, path):
    if isinstance(value, list):
        for item in value:
            yield from fields_in(item, path)
    elif isinstance(value, dict) and not path.endswith(".registers"):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from fields_in(item, f"{path}.{key}")


def documents(text):
    decoder = json.JSONDecoder()
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        yield value
        text = text[end:]


def fields():
    """From real runs where those repeat, and otherwise from the samples of stored formats."""
    subject, samples = Path(__file__).with_name("subject.c"), ROOT / "cli/tests"
    subprocess.run([MOAT, "cc", "-g", subject, "-o", "subject"], check=True)
    settings = "preset=debug,report_format=json,report=fd:1,dump_memory=on,control=on"
    environment = os.environ | {"MOAT_OPTIONS": settings}
    as_json = ["--format", "json"]
    shell = [MOAT, "run", "-o", "control=on", "--", "sh", "-c"]
    old, new = samples / "leaks/version_1_old.moat", samples / "leaks/version_1_new.moat"
    output(MOAT, "monitor", "--out", "watched", "--", "true")
    output(MOAT, "bench", "--from", samples / "bench/version_1.json", "--json", "race.json")
    texts = {
        "report": output("./subject", env=environment),
        "status": output(*shell, f"{MOAT} status --format json $$"),
        "statistics": output(*shell, f"{MOAT} ctl $$ stats --format json"),
        "summary": output(MOAT, "report", *as_json, samples / "report/version_1.jsonl"),
        "leaks": output(MOAT, "leaks", *as_json, new),
        "growth": output(MOAT, "leaks", *as_json, "--growth", old, new),
        "trace": output(MOAT, "trace", *as_json, samples / "trace/version_1.moat"),
        "profile": output(MOAT, "profile", *as_json, samples / "profile/version_1.moat"),
        "monitor": Path("watched/summary.json").read_text(),
        "bench": Path("race.json").read_text(),
    }
    for name, text in texts.items():
        assert text, f"there is no output for {name}"
        yield from fields_in(list(documents(text)), name)
    with Path("watched/samples.csv").open() as table:
        yield from (f"samples.{column}" for column in next(csv.reader(table)))


def symbols():
    listing = output("nm", "--dynamic", "--defined-only", ROOT / "build/libmoat.so")
    return set(re.findall(r"^\w+ [^A] ([^@\s]+)", listing, re.M))


def entries(text):
    return {line for line in text.splitlines() if line and not line.startswith("#")}


def ever_listed():
    """Since this check began. Outside a git checkout there is no history to ask."""
    start = output("git", "log", "--format=%H", "--diff-filter=A", "--", __file__, cwd=ROOT).split()
    if not start:
        print("no history here: only the product and the lists are compared")
        return set()
    changes = output("git", "log", "-p", "--format=", f"{start[-1]}..", "--", *LISTS, cwd=ROOT)
    changes += output("git", "diff", "HEAD", "--", *LISTS, cwd=ROOT)
    return entries("\n".join(re.findall(r"^-(?!--)(.*)", changes, re.M)))


def problems():
    for name, found in {"commands": commands, "options": options, "fields": fields}.items():
        path, current = Path(__file__).with_name(f"{name}.txt"), set(found())
        promised = entries(path.read_text())
        if os.environ.get("MOAT_UPDATE_DOCS"):
            promised |= current
            path.write_text("".join(f"{line}\n" for line in sorted(promised)))
        yield from (f"{path.name}: the product has lost '{each}'" for each in promised - current)
        yield from (f"{path.name}: '{each}' is new, and not listed" for each in current - promised)
    exports = entries("\n".join(path.read_text() for path in ROOT.glob(LISTS[1])))
    yield from (f"the library has lost '{each}'" for each in exports - symbols())
    listed = exports | entries("\n".join(path.read_text() for path in ROOT.glob(LISTS[0])))
    yield from (f"'{each}' has been taken off a list" for each in ever_listed() - listed)


os.environ["MOAT_CONFIG"] = ""
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    sys.exit("\n".join(sorted(problems())) or 0)
