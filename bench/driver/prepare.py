"""Builds all that suite.toml names: programs, allocators and inputs."""

import sys

from . import inputs, peers
from .build import BenchError, native, note

PROGRAMS = """
    search_server trie_store mixed_stress handover_server producer_consumer false_sharing
    large_blocks half_freed one_thread many_threads call_latency redis_client
""".split()


def prepare() -> dict[str, str]:
    """Returns the reason for each allocator that could not be built."""
    for program in PROGRAMS:
        native(program)
    inputs.generate()
    return peers.build()


if __name__ == "__main__":
    try:
        prepare()
    except (BenchError, OSError) as error:
        note(str(error))
        sys.exit(1)
