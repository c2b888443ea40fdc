"""Builds, serialises and drops many objects: alone, on threads and in forked children."""

import ast
import collections
import gc
import hashlib
import inspect
import json
import multiprocessing
import pickle
import random
import zlib
from concurrent.futures import ThreadPoolExecutor


def digest(data):
    return hashlib.sha256(data).hexdigest()


def make_records(seed, count):
    generator = random.Random(seed)
    return [
        {
            "name": f"record {generator.getrandbits(40)}" * generator.randrange(1, 6),
            "values": [generator.random() for _ in range(generator.randrange(12))],
            "big": generator.getrandbits(generator.randrange(1, 900)),
        }
        for _ in range(count)
    ]


def round_trip(records):
    """zlib releases the interpreter's lock, so threads really allocate at the same time."""
    text = json.dumps(sorted(records, key=lambda record: record["name"]))
    packed = zlib.compress(pickle.dumps(json.loads(text)), 1)
    return digest(json.dumps(pickle.loads(zlib.decompress(packed))).encode())


def make_and_round_trip(seed):
    return round_trip(make_records(seed, 3000))


def collect_cycles():
    gc.collect()
    gc.disable()
    for number in range(100_000):
        node = {"payload": bytes(number % 300)}
        node["self"] = node
    gc.enable()
    return gc.collect()


def grow_buffer():
    buffer = bytearray()
    for number in range(20_000):
        buffer += str(number).encode() * (number % 500)
    return digest(buffer)


def main():
    tree = ast.parse(inspect.getsource(collections))
    print("syntax", digest(ast.unparse(tree).encode()))
    print("cycles", collect_cycles())
    print("buffer", grow_buffer())
    with ThreadPoolExecutor(4) as threads:
        batches = threads.map(make_records, range(8), [3000] * 8)
        print("threads", *threads.map(round_trip, batches), sep="\n")
    with multiprocessing.get_context("fork").Pool(2) as children:
        print("children", *children.map(make_and_round_trip, range(4)), sep="\n")


if __name__ == "__main__":
    main()
