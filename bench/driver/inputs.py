"""Seeded inputs for the real programs: a shop's orders, its logs, its cache traffic and so on."""

import json
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from .build import GENERATED, is_stale, note

DIRECTORY = GENERATED / "inputs"


class Source(Random):
    """Random numbers, and made-up words of which a few are common and most are rare."""

    def __init__(self) -> None:
        super().__init__(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
        self.words = ["".join(self.choices(syllables, k=self.randint(2, 5))) for _ in range(8000)]
        self.weights = list(accumulate(1 / (rank + 20) for rank in range(len(self.words))))

    def text(self, fewest: int, most: int, separator: str = " ") -> str:
        count = self.randint(fewest, most)
        return separator.join(self.choices(self.words, cum_weights=self.weights, k=count))

    def order(self, number: int) -> dict[str, Any]:
        customer = self.randrange(3000)
        return {
            "id": number,
            "date": f"2024-{self.randint(1, 12):02}-{self.randint(1, 28):02}",
            "status": self.choices(["paid", "shipped", "returned"], [4, 15, 1])[0],
            "customer": {"name": self.words[customer].title(), "city": self.words[customer % 200]},
            "note": self.text(2, 20),
            "items": [
                {
                    "product": self.text(1, 3),
                    "quantity": self.randint(1, 9),
                    "cents": self.randint(50, 20000),
                }
                for _ in range(self.randint(1, 6))
            ],
        }


def orders_json(source: Source) -> Iterator[str]:
    yield json.dumps([source.order(number) for number in range(15000)])


def orders_xml(source: Source) -> Iterator[str]:
    def elements(fields: dict[str, Any]) -> str:
        return "".join(f"<{key}>{value}</{key}>" for key, value in fields.items())

    yield "<orders>\n"
    for number in range(35000):
        order = source.order(number)
        yield f'<order id="{number}" date="{order["date"]}" status="{order["status"]}">'
        yield f"<customer>{elements(order['customer'])}</customer><note>{order['note']}</note>"
        yield from (f"<item>{elements(item)}</item>" for item in order["items"])
        yield "</order>\n"
    yield "</orders>\n"


def access_log(source: Source) -> Iterator[str]:
    for second in range(45000):
        method = source.choices(["GET", "POST"], [9, 1])[0]
        status = source.choices([200, 304, 404], [16, 3, 1])[0]
        query = f"q={source.text(1, 4, '+')}&page={source.randint(1, 20)}"
        yield (
            f"visitor-{source.randrange(5000)} [{1700000000 + second}] "
            f'"{method} /shop/{source.text(1, 2, "/")}?{query}" '
            f"{status} {source.randint(200, 90000)}\n"
        )


def documents(source: Source) -> Iterator[str]:
    for _ in range(5000):
        yield source.text(10, 70) + "\n"


def path_conditions(source: Source) -> Iterator[str]:
    """Many small queries over machine words, as a symbolic executor asks them."""
    names = [f"x{index}" for index in range(6)]

    def term(depth: int) -> str:
        if depth == 0:
            return source.choice([*names, f"(_ bv{source.randrange(65536)} 16)"])
        operator = source.choice(["bvadd", "bvsub", "bvand", "bvor", "bvxor"])
        return f"({operator} {term(depth - 1)} {term(depth - 1)})"

    yield from (f"(declare-const {name} (_ BitVec 16))\n" for name in names)
    for _ in range(90):
        yield "(push)\n"
        for _ in range(4):
            comparison = source.choice(["bvult", "bvsle", "distinct"])
            yield f"(assert ({comparison} {term(2)} {term(1)}))\n"
        yield "(check-sat-using qfbv)\n(pop)\n"
    # The count of solver steps shows that the search was the same on every allocator.
    yield "(get-info :rlimit)\n"


def on_the_wire(command: list[str]) -> str:
    return f"*{len(command)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in command)


def redis_commands(source: Source) -> Iterator[str]:
    """Cache, session, queue and leader-board traffic, in Redis's wire protocol."""
    for _ in range(40000):
        user = source.randrange(8000)
        commands = [
            ["SET", f"page:{source.randrange(20000)}", source.text(2, 60)],
            ["GET", f"page:{source.randrange(20000)}"],
            ["HSET", f"user:{user}", source.text(1, 1), source.text(1, 12)],
            ["LPUSH", f"feed:{user % 1000}", source.text(3, 12)],
            ["LTRIM", f"feed:{user % 1000}", "0", "19"],
            ["ZINCRBY", f"board:{user % 20}", str(source.randint(1, 9)), f"user:{user}"],
            ["SADD", f"tags:{user}", source.text(1, 1), source.text(1, 1)],
            ["DEL", f"{source.choice(['page', 'user', 'tags'])}:{source.randrange(20000)}"],
        ]
        yield from map(on_the_wire, commands)


def redis_refill(source: Source) -> Iterator[str]:
    """Fills Redis, deletes nine keys in ten at random, adds larger values, and lets it rest."""
    fill = (
        "for n = 1, ARGV[2] do "
        "redis.call('SETRANGE', ARGV[1] .. n, ARGV[3] + n * 7919 % ARGV[4], 'v') end"
    )
    keys = 600_000
    yield on_the_wire(["EVAL", fill, "0", "old:", str(keys), "100", "400"])
    doomed = source.sample(range(1, keys + 1), keys * 9 // 10)
    for start in range(0, len(doomed), 100):
        yield on_the_wire(["DEL", *(f"old:{number}" for number in doomed[start : start + 100])])
    yield on_the_wire(["EVAL", fill, "0", "new:", str(keys // 20), "1000", "2000"])
    yield on_the_wire(["DBSIZE"])
    yield on_the_wire(["BLPOP", "nothing", "2"])


GENERATORS: dict[str, Callable[[Source], Iterator[str]]] = {
    "orders.json": orders_json,
    "orders.xml": orders_xml,
    "access.log": access_log,
    "documents.txt": documents,
    "paths.smt2": path_conditions,
    "commands.resp": redis_commands,
    "refill.resp": redis_refill,
}


def generate() -> None:
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name, generator in GENERATORS.items():
        target = DIRECTORY / name
        if is_stale(target, Path(__file__)):
            note(f"generating {name}")
            partial = target.with_suffix(".partial")
            partial.write_bytes("".join(generator(Source())).encode())
            partial.replace(target)
