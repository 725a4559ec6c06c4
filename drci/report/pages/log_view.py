"""The part of a stored log that a page shows. The work does not grow with the log."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from math import inf
from typing import Literal

from drci.logs.lines import MAX_LINE_BYTES, Line, clean
from drci.logs.redact import redact
from drci.model import Failure

LINES_BEFORE, LINES_AFTER = 100, 200
LINES_PER_PAGE = LINES_BEFORE + LINES_AFTER
LINES_SEARCHED_FOR_A_RANK = 10_000
ROWS_ABOVE_THE_CAUSE, ROWS_AT_THE_END, ROW_CHARACTERS = 8, 24, 90
LINES_OF_A_STACK = 30
# As in "[PG ID 0 PG GUID 0 Rank 3] Watchdog caught", which names its own speaker.
SIGNED_BY_RANK = re.compile(r"\[(?:[^\[\]]{0,80} )?[Rr]ank (\d{1,6})\]")
NUMBERS = re.compile(r"\d+")


class StoredLog:
    """Lines by number, from chunks that are fetched when they are needed."""

    def __init__(self, first_lines: Sequence[int], chunk: Callable[[int], bytes]) -> None:
        self._first_lines = first_lines
        self._raw_lines = cache(lambda first: chunk(first).removesuffix(b"\n").split(b"\n"))
        self.length = first_lines[-1] + len(self._raw_lines(first_lines[-1])) - 1

    def line(self, number: int) -> Line:
        return clean(number, self._raw(number))

    def is_cut(self, number: int) -> bool:
        """Whether `line` leaves out the end of what a terminal would show."""
        return len(self._raw(number).rstrip().rpartition(b"\r")[2]) > MAX_LINE_BYTES

    def _raw(self, number: int) -> bytes:
        first = self._first_lines[max(bisect_right(self._first_lines, number) - 1, 0)]
        # A chunk is missing while retention deletes the log.
        return b"".join(self._raw_lines(first)[number - first : number - first + 1])


@dataclass(frozen=True)
class Shown:
    number: int
    text: str
    rank: int | None
    is_cut: bool
    role: Literal["cause", "victim", ""] = ""


@dataclass(frozen=True)
class Window:
    lines: Sequence[Shown]
    folded: int
    """How many of the first lines are hidden, so that the cause is on the first screen."""
    earlier: int | None
    later: int | None
    """The lines at which the pages before and after this one begin, if there are any."""


class LogView:
    """A log as one of its failures explains it, with all ranks' lines or one's."""

    def __init__(self, log: StoredLog, failure: Failure | None, rank: int | None) -> None:
        self.length, self.rank = log.length, rank
        self._log = log
        self.cause = failure.line if failure and (failure.line or 0) <= log.length else None
        self.culprit = failure.rank if failure else None
        centre = self.cause or log.length
        near = range(max(centre - LINES_PER_PAGE, 1), min(centre + LINES_PER_PAGE, log.length) + 1)
        sample = [log.line(number) for number in near]
        # srun's labels are ranks; ctest's, a cell's nodes, and local ranks on several, are not.
        # A hang's report names its rank whatever the labels are.
        is_known_by_label = failure and failure.rank is not None and not failure.positions
        self._tasks_are_ranks = bool(is_known_by_label) and all(
            line.rank == line.task for line in sample if line.rank is not None
        )
        named = [log.line(n) for n in (failure.victim_lines if failure else ()) if n <= log.length]
        self._victims = {line.number: self._rank_of(line) for line in named}
        self._complaints = {NUMBERS.sub("", line.text) for line in named}
        at_fault = (self.culprit, self._rank_of(log.line(self.cause)) if self.cause else None)
        self._at_fault = {each for each in at_fault if each is not None}
        seen = {*map(self._rank_of, sample), *self._stretches_of(self._victims), rank}
        labelled = seen != {None}
        self.ranks = sorted(each for each in {*seen, self.culprit} if labelled and each is not None)
        """Those to offer as filters: none, unless lines near the cause say whose they are."""

    def at_cause(self) -> Window:
        """Or at the end, when no line is the cause."""
        if self.cause is None:
            return self._window(self.length + 1, LINES_PER_PAGE, 0, ROWS_AT_THE_END)
        return self._window(self.cause, LINES_BEFORE, LINES_AFTER, ROWS_ABOVE_THE_CAUSE)

    def starting_at(self, number: int) -> Window:
        return self._window(min(max(number, 1), self.length), 0, LINES_PER_PAGE)

    def up_to(self, number: int) -> Window:
        return self._window(min(max(number, 1), self.length) + 1, LINES_PER_PAGE, 0)

    def _window(self, start: int, before: int, after: int, rows: float = inf) -> Window:
        """Of the lines before `start`, as many stay unfolded as fit in `rows`."""
        above, earlier = self._collect(range(start - 1, 0, -1), before)
        below, later = self._collect(range(start, self.length + 1), after)
        heights = accumulate(1 + len(line.text) // ROW_CHARACTERS for line in above)
        folded = sum(height > rows for height in heights)
        return Window(self._with_roles(above[::-1] + below), folded, earlier, later)

    def _collect(self, numbers: range, wanted: int) -> tuple[list[Shown], int | None]:
        """Also returns the first line that was not looked at."""
        found: list[Shown] = []
        for looked_at, number in enumerate(numbers):
            if len(found) == wanted or looked_at == LINES_SEARCHED_FOR_A_RANK:
                return found, number
            line = self._log.line(number)
            rank = self._rank_of(line)
            if self.rank in (None, rank) or (number == self.cause and self.rank == self.culprit):
                # Cleaning may have brought a secret and its name together.
                found.append(Shown(number, redact(line.text), rank, self._log.is_cut(number)))
        return found, None

    def _with_roles(self, lines: Sequence[Shown]) -> list[Shown]:
        """A failure names only its first victims. The others say the same with other numbers."""
        above = range(lines[0].number - 1 if lines else 0, 0, -1)[:LINES_OF_A_STACK]
        victims = self._victims | {
            line.number: line.rank
            for line in (*self._collect(above, LINES_OF_A_STACK)[0], *lines)
            if line.rank not in self._at_fault and NUMBERS.sub("", line.text) in self._complaints
        }
        suffering = self._stretches_of(victims)

        def with_role(line: Shown) -> Shown:
            if line.number == self.cause:
                return replace(line, role="cause")
            suffers = line.number in victims or line.number in suffering.get(line.rank, ())
            return replace(line, role="victim") if suffers else line

        return list(map(with_role, lines))

    def _stretches_of(self, victims: dict[int, int | None]) -> dict[int | None, range]:
        """By rank: from the cause to the end of that rank's last complaint, with its stack."""
        if self.cause is None:
            return {}
        last = {victims[number]: number for number in sorted(victims)}
        others = last.keys() - {None, *self._at_fault}
        return {rank: range(self.cause, last[rank] + LINES_OF_A_STACK) for rank in others}

    def _rank_of(self, line: Line) -> int | None:
        if line.rank is not None:
            return line.rank
        if "ank " in line.text and (signed := SIGNED_BY_RANK.search(line.text)):
            return int(signed[1])
        return line.task if self._tasks_are_ranks else None
