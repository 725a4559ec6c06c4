"""Which of a pattern's matches are kept, so that a huge log needs little memory."""

from collections import deque

from drci.diagnosis.marks import TEST_NAMES
from drci.diagnosis.normalise import essence
from drci.diagnosis.rulebook import Role, Rule
from drci.logs.lines import clean

KEPT_TEST_NAMES = 10_000
DISTINCT_MESSAGES = 2000

Place = tuple[int, int, bytes]
"""A line's number, the offset of a piece of it, and that piece."""


class Keeper:
    """Keeps the first and the last matches and, of an error, each distinct message between them."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._names_a_test = rule, rule.mark in TEST_NAMES
        self._limit = KEPT_TEST_NAMES if self._names_a_test else rule.keep
        self._first: list[Place] = []
        self._last: deque[Place] = deque()
        self._between: dict[str, Place] = {}
        self.lost = 0

    @property
    def kept(self) -> list[Place]:
        return [*self._first, *self._between.values(), *self._last]

    def add(self, place: Place) -> None:
        if len(self._first) < self._limit:
            self._first.append(place)
            return
        self._last.append(place)
        if len(self._last) > self._limit:
            self._keep_if_distinct(self._last.popleft())

    def _keep_if_distinct(self, place: Place) -> None:
        if self._names_a_test or self.lost:
            self.lost += 1
        elif self._rule.role >= Role.HINT:
            text = clean(place[0], place[2]).text
            # A complaint that differs only in its line is one more complaint.
            message = text if self._rule.each else essence(text)
            if len(self._between) < DISTINCT_MESSAGES:
                self._between.setdefault(message, place)
            else:
                self.lost += message not in self._between
