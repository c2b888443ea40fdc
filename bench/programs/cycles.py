"""Builds a graph of native/cycle_collector.c, and times CPython's collector on it.

Prints the graph's checksum and the seconds. Usage: cycles.py pairs|ring|random|aged OBJECTS
"""

import gc
import sys
import time
from collections.abc import Iterator

WORD = 1 << 64
NO_TARGET = -1


class Node:
    # The lightest kind of object, and so the quickest to collect.
    __slots__ = ("first", "second")
    first: "Node"
    second: "Node"


def targets(shape: str, count: int) -> Iterator[tuple[int, int]]:
    state = 1
    for index in range(count):
        if shape == "pairs":
            yield (index ^ 1) % count, NO_TARGET
        elif shape == "ring":
            yield (index + 1) % count, (index - 1) % count
        elif shape in ("random", "aged"):
            # As random_below in native/stress.h.
            state = (state * 6364136223846793005 + 1442695040888963407) % WORD
            yield (index + 1) % count, ((state >> 32) * count) >> 32
        else:
            sys.exit(f"the shape must be pairs, ring, random or aged, not {shape!r}")


def build_garbage(shape: str, count: int) -> int:
    nodes = [Node() for _ in range(count)]
    checksum = 0
    for index, (first, second) in enumerate(targets(shape, count)):
        nodes[index].first = nodes[first]
        if second != NO_TARGET:
            nodes[index].second = nodes[second]
        checksum += index * (first + second + 1)
    del nodes[1:]
    if shape == "aged":
        gc.collect()
    return checksum % WORD


def main() -> None:
    shape, count = sys.argv[1], int(sys.argv[2])
    gc.disable()
    gc.collect()
    gc.freeze()  # the interpreter's own objects are not timed
    checksum = build_garbage(shape, count)
    start = time.perf_counter()
    found = gc.collect()
    seconds = time.perf_counter() - start
    if found != count:
        sys.exit(f"{count} objects were garbage, but the collector found {found}")
    print(checksum, f"{seconds:.6f}")


if __name__ == "__main__":
    main()
