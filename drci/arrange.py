"""Sorting and grouping that several layers need."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def as_people_sort(name: str) -> tuple[str, str]:
    """`ranks=2` comes before `ranks=16`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name
