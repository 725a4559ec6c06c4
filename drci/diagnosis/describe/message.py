"""The lines around an error that belong to it."""

import re

from drci.diagnosis.scan.hits import Hit, message_of
from drci.logs.log import Log

LINES_BEFORE, LINES_AFTER = 2, 7
LINES_SEARCHED_AFTER = 28
"""More than are shown, because other ranks' lines come between."""
ANOTHER_SUBJECT = re.compile(
    r"[=_*-]{5}|##\[|\++ |\$ |travis_|Traceback \(|(?:launcher|drci): |To execute this test"
    r"|The above exception|During handling|\[ *(?:RUN|FAILED|OK) *\]|[EWI]\d{4} |FAILED "
)
LIBRARY_FRAME = re.compile(r'File ".*[/\\](?:site|dist)-packages[/\\].*", line \d')


def message_at(hit: Hit, log: Log) -> list[str]:
    """The line, and what the same process goes on to say about it."""
    texts = [hit.line.text]
    for number in range(hit.number + 1, min(hit.number + LINES_SEARCHED_AFTER, log.length) + 1):
        line = log.line(number)
        if (line.rank, line.task) != (hit.line.rank, hit.line.task):
            continue
        if len(texts) > LINES_AFTER or ANOTHER_SUBJECT.match(message_of(line.text)):
            break
        if message_of(line.text):
            texts.append(line.text)
    return texts


def lines_before(hit: Hit, log: Log) -> list[str]:
    before = [line.text for line in log.lines(hit.number - LINES_BEFORE, hit.number - 1)]
    if before and LIBRARY_FRAME.search(before[0]):
        return []
    while any(ANOTHER_SUBJECT.match(text) or not text for text in before):
        del before[0]
    return before
