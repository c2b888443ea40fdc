"""Loads orders from JSON, turns them into objects, and writes a statement for each customer."""

import copy
import json
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Item:
    product: str
    quantity: int
    cents: int


@dataclass
class Order:
    number: int
    date: str
    items: list[Item]
    words: list[str]


def statement(orders: list[Order]) -> dict[str, object]:
    months: dict[str, list[str]] = defaultdict(list)
    for order in sorted(orders, key=lambda order: (order.date, order.number)):
        months[order.date[:7]] += [
            f"{order.number}: {item.quantity} x {item.product.title()} at {item.cents / 100:.2f}"
            for item in order.items
        ]
    return {
        "months": months,
        "total": sum(item.quantity * item.cents for order in orders for item in order.items),
        "topics": Counter(word for order in orders for word in order.words).most_common(5),
    }


def main() -> None:
    records = json.loads(Path(sys.argv[1]).read_text())
    customers: dict[str, list[Order]] = defaultdict(list)
    for record in records:
        items = [Item(**item) for item in record["items"]]
        order = Order(record["id"], record["date"], items, record["note"].upper().split())
        customers[record["customer"]["name"]].append(order)
    for name, orders in sorted(customers.items()):
        print(json.dumps({name: statement(orders)}))
    refunds = copy.deepcopy([record for record in records if record["status"] == "returned"])
    print(json.dumps(refunds, indent=2))


if __name__ == "__main__":
    main()
