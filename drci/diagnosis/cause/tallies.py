"""Checks the failures that were found against the count that the tool itself printed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from drci.diagnosis.cause.causes import Cause
from drci.diagnosis.marks import Mark
from drci.diagnosis.outline.steps import Span
from drci.diagnosis.outline.summary import is_entry
from drci.diagnosis.outline.tests import FailedTest
from drci.diagnosis.scan.hits import Hit

GAVE_UP = "too many errors emitted"
"""Clang counts this line as an error."""


class LeftOver(NamedTuple):
    tally: Hit
    number: int
    """How many more failures it counts than were found."""


def left_over(step: Span, reported: list[FailedTest], causes: list[Cause]) -> list[LeftOver]:
    """`step` holds the hits that belong to no test."""
    found = [*_of_tests(step, reported, causes), *_of_complaints(step)]
    return [each for each in found if each.number > 0]


def _of_tests(step: Span, reported: list[FailedTest], causes: list[Cause]) -> Iterator[LeftOver]:
    """Each rank prints a tally, so the largest is held against all that their run has named."""
    first, tallies = step.first, list[Hit]()
    for hit in [*step.hits, None]:
        if tallies and (hit is None or hit.mark is Mark.SESSION):
            lines = range(first, hit.number if hit else step.last + 1)
            named = sum(_times_named(test, lines) for test in reported)
            largest = max(tallies, key=_count)
            # Where no test is named, each error before the tally is taken for one test's.
            named = named or sum(first <= cause.hit.number < largest.number for cause in causes)
            yield LeftOver(largest, _count(largest) - named)
            first, tallies = lines.stop, []
        elif hit and hit.mark is Mark.TESTS_COUNTED:
            tallies.append(hit)


def _of_complaints(step: Span) -> Iterator[LeftOver]:
    """Compilers that run in parallel mix their output, so the whole step is added up."""
    if tallies := [hit for hit in step.hits if hit.mark is Mark.COMPLAINTS_COUNTED]:
        named = sum(hit.rule.each or GAVE_UP in hit.message for hit in step.hits)
        yield LeftOver(tallies[-1], sum(map(_count, tallies)) - named)


def _count(tally: Hit) -> int:
    return sum(map(int, tally.groups.values()))


def _times_named(test: FailedTest, lines: range) -> int:
    """A test that fails in its teardown too counts twice, and is named twice in each way."""
    ways = Counter((mark.mark, is_entry(mark)) for mark in test.marks if mark.number in lines)
    return max(ways.values(), default=0)
