"""What suite.toml says."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from .build import BENCH, GENERATED

FILE = BENCH / "suite.toml"
# With its folder filled in, so that a copy works from anywhere.
TEXT = FILE.read_text().replace("{suite}", json.dumps(str(BENCH), ensure_ascii=False)[1:-1])


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    command: list[str]
    settings: dict[str, str]
    client: list[str]


WORKLOADS = {
    each["name"]: Workload(
        each["name"], each["group"], each["command"], each.get("env", {}), each.get("client", [])
    )
    for each in tomllib.loads(TEXT)["workload"]
}


def names(*wanted: str) -> list[str]:
    """The workloads with these names, or in these groups."""
    return [name for name, each in WORKLOADS.items() if name in wanted or each.group in wanted]


def native_programs() -> list[str]:
    return list(dict.fromkeys(re.findall(r"/build/bench/bin/(\w+)", TEXT)))


def with_options(options: dict[str, str]) -> Path:
    """Writes a copy of the suite that also has Moat with each of these options."""
    added = "".join(
        f'\n[[allocator]]\nname = "{name}"\noptions = "{text}"\n' for name, text in options.items()
    )
    copy = GENERATED / "suite-with-options.toml"
    copy.write_text(TEXT + added)
    return copy
