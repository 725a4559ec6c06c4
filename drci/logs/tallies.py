"""Whether any test ran, by the closing lines of pytest, unittest, GoogleTest and CTest."""

import re
from enum import StrEnum, auto
from pathlib import Path

from drci.logs.search import find_lines

TALLIES = (
    r"(?:no tests ran|\d+ (?:x?passed|x?failed|skipped|deselected|warnings?|errors?))"
    r"(?:, \d+ [a-z ]+)* in [\d.]+ ?s",
    r"Ran \d+ tests? in |OK \(skipped=\d+",
    r"\[  (?:PASSED  |FAILED  |SKIPPED )\] \d+ test",
    r"No tests were found!!!|\d+% tests passed, \d+ tests failed out of \d+",
    r"[ \t]*\d+ - \S+ \((?:Skipped|Disabled)\)",
)
RAN = re.compile(r"\b(\d+) (?:passed|failed|xfailed|xpassed|errors?)\b|(?:PASSED|FAILED)  \] (\d+)")
SKIPPED = re.compile(r"\b(\d+) skipped|SKIPPED \] (\d+)")
RAN_OR_SKIPPED = re.compile(r"Ran (\d+) test|failed out of (\d+)")
SKIPPED_OF_THOSE = re.compile(r"skipped=(\d+)|\(Skipped\)")
FOUND_NONE = re.compile(r"(?i)no tests|deselected|warning|Ran 0 |PASSED  \] 0 ")


class NoTests(StrEnum):
    ALL_SKIPPED = auto()
    NONE_FOUND = auto()


def why_no_test_ran(log: Path) -> NoTests | None:
    """None if a test ran, and also if no test runner reported."""
    text = "\n".join(find_lines(log, *TALLIES))

    def count(pattern: re.Pattern[str]) -> int:
        numbers = ("".join(found.groups("")) for found in pattern.finditer(text))
        return sum(int(number[:9] or 1) for number in numbers)

    if count(RAN) or count(RAN_OR_SKIPPED) > count(SKIPPED_OF_THOSE):
        return None
    if count(SKIPPED) or count(SKIPPED_OF_THOSE):
        return NoTests.ALL_SKIPPED
    return NoTests.NONE_FOUND if FOUND_NONE.search(text) else None
