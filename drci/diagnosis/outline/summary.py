"""Under CI, pytest's short summary gives each test's whole message, over several lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from drci.diagnosis.marks import TEST_NAMES, Mark
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit

WITH_A_MESSAGE = re.compile(r"(?:FAILED|ERROR) .+ - ")
AFTER_AN_ENTRY = (Mark.TEST_RESULT, Mark.SESSION_END, Mark.SESSION_STOPPED)
AFTER_A_SUMMARY = (*TEST_NAMES, Mark.SESSION, Mark.COMMAND)


@dataclass
class Entry:
    naming: Hit
    below: list[Hit] = field(default_factory=list)
    is_closed: bool = False
    """`pytest -qq` prints no tally, so nothing shows where its last message ends."""

    def rest_of_message(self, report: list[Hit]) -> list[Hit]:
        """Only what repeats the report, if there is one, so that a later error is never lost."""
        if not report:
            return self.below if self.is_closed else []
        said = {hit.message.strip() for hit in report}
        return [hit for hit in self.below if hit.message.strip() in said]


def entries_of(hits: list[Hit]) -> Iterator[Entry]:
    """`hits` are those of one rank."""
    entry = None
    for hit in hits:
        if entry and hit.number > entry.naming.number:
            if hit.mark in AFTER_AN_ENTRY or hit.mark in AFTER_A_SUMMARY:
                entry.is_closed = hit.mark in AFTER_AN_ENTRY
                yield entry
                entry = None
            elif hit.rule.role is not Role.MARK and not hit.rule.ends_job:
                entry.below.append(hit)
        if hit.mark is Mark.TEST_RESULT and WITH_A_MESSAGE.match(hit.line.text):
            entry = Entry(hit)
    if entry:
        yield entry
