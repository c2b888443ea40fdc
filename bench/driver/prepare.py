"""Builds all that suite.toml names: programs, allocators and inputs."""

import sys

from . import inputs, peers, suite
from .build import BenchError, native, note


def prepare() -> dict[str, str]:
    """Returns the reason for each allocator that could not be built."""
    for program in suite.native_programs():
        native(program)
    inputs.generate()
    return peers.build()


if __name__ == "__main__":
    try:
        prepare()
    except (BenchError, OSError) as error:
        note(str(error))
        sys.exit(1)
