"""What a replay tells the person who waits for it."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def through(self, label: str, items: Sequence[T]) -> Iterator[T]:
        """Yields the items, and shows how many are done."""

    def say(self, sentence: str) -> None: ...
