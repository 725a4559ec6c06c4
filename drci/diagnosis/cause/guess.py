"""A best guess at the line, for tools that no rule knows."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from drci.diagnosis.cause.demotions import SUCCESS, Scales
from drci.diagnosis.marks import Trait
from drci.diagnosis.scan.hits import Hit, hit_at, is_harmless, message_of
from drci.diagnosis.scan.patterns import exact, line_ends
from drci.logs.lines import Line

LINES_SEARCHED = 60
LINES_OF_LAST_WORDS = 25
LINES_ABOVE_A_TALLY = 600
LINES_IN_ONE_REPORT = 12
LINES_IN_ONE_LIST = 40
LINES_IN_ONE_MESSAGE = 3
LINES_UNDER_A_FINDING = 2

FRAMING = (
    r"^\s*(?:##\[[^e]|travis_|section_|\[Pipeline\]|\^\^\^|(?:real|user|sys)\s+\d|\W*$|at \S"
    r"|from \S+:\d|\S+:\d*:? ?in |npm (?:ERR!|error\b)|(?:\[\w+\]|stack traceback:)$"
    r"|debconf: |The command \"|(?:\[\w+\] )?(?:Time:|Total time:|Done in|Elapsed time:) +\d)"
)
# A count or a verdict says that something failed, and not what.
TALLY = (
    r"(?i)\d+ (?:\w+ )?(?:fail(?:ed|ures?|ing|s)|errors?|problems?|violations?|offen[cs]es?)\b"
    r"(?:[.,!):]|$| (?:in|and|found|generated|detected|\(|\*))"
    r"|\b(?:fail(?:ed|ures)?|errors): *\d+(?:[,./]|$| +\w)|\bfailed \d+ (?:and|tests?|of)\b"
    r"|^\W*(?:(?:build|tests?|result:?) )?fail(?:ed|ures?)?\W*(?:$|in \d)"
    r"|(?:failed|exited|returned|finished)\b.*(?:with |non-zero )(?:exit|status|code)"
    r"|\bexit (?:status|code):? \d+\W*$|\berror summary|\berrors occurred|^FAIL\t|build failed"
)
# These come before their reason, where most verdicts come after it.
ANNOUNCEMENT = r"^\s*(?:rake aborted!|FAILURE: Build failed|\d+ failing$|FAILED TEST SUMMARY)"
HEADING = (
    r"(?i)^\W*(?:what went wrong|(?:test(?:ing)? |startup )?fail(?:ed|ures?)|errors?|issues)"
    r" ?:(?:-\()?$"
)
PLACE = r"^\s*(?:\[\w+\] +)?\S+[./]\w+(?::|\(|: line )\d+(?:[:,]\d+)?\)?:? +"
REPORTS = (
    # A test's verdict.
    r"^\s*(?:\[\w+\] +)?(?:[✗✘✖❌●×]|\d{1,3}\)|not ok|\[-\]|-* ?FAIL(?:ED|URE)?[:!]?) +\S"
    r"|\S.* (?:FAILED|FAIL)\b|\[(?i:fail\w*|err|✖)\]",
    # A place in a file, unless it is that of a note or a warning.
    PLACE + r"(?:[^niwNIW ]|[nN][^o]|[nN]o[^t]|[nN]ot[^e]|[iI][^n]|[iI]n[^f ]|[wW][^a])"
    r"|^\s*\d+:\d+ +error ",
    # A label.
    r"(?:^|[\s\]:])(?:[Ee]rror|ERROR|[Ff]atal|FATAL|Failure|FAILURE|[\w.]+(?:Error|Exception))"
    r"(?:\[\w+\]| [A-Z]+\d+)?(?:[:!\]]| :| -)\s+\S|^\s*\[(?i:error|fatal)\] +\S",
    r"(?i)\bexpected\b.*\b(?:but|got|actual|to (?:be|equal))\b|^\W*expected ?: |assert\w* failed",
)
ANY_REPORT = "|".join(f"(?:{shape})" for shape in REPORTS)
SIGN_OF_A_REPORT = r"(?i)fail|err|fatal|exception|expected|not ok|[✗✘✖❌●×]|\[-\]|\d\) |\w:\d+: "
# A linter that fails on warnings prints them like any other.
FINDING = (
    PLACE + r"\S|^\s*\d+:\d+(?:-\d+:\d+)? +\w|^[CRWEF]: *\d+, *\d+: |^\[warn\] \S+\.\w+$"
    r"|^ +\d+(?:: | {3,})[A-Z][a-z]+ "
)
COUNTS_FINDINGS = r"(?i)\b(?:warning|issue|violation|hint|problem|suggestion)s?\b|lint|rated at"
TROUBLE = (
    r"(?i)(?:^|[^\w/.=-])(?:errors?|fail(?:s|ed|ures?)?|fatal|exception|abort(?:ed|ing)|can ?not"
    r"|can't|(?:could|did|does) ?n[o']t|unable to|not found|no such|denied|invalid|illegal|missing"
    r"|unexpected|unknown|unsupported|refused|rejected|violations?|mismatch|timed out|broken"
    r"|undefined|unrecogni[sz]ed|incorrect|forbidden|unauthori[sz]ed|exceed(?:s|ed)|must (?:be|not)"
    r"|lost|leak(?:s|ed)?|out.of.(?:date|sync)|too (?:long|large|many|big)"
    r"|not (?:currently )?(?:installed|allowed|supported|defined|exist|match|valid|set|sorted))"
    r"(?:$|[^\w/=.-]|\.(?:\W|$))"
)
ALL_IS_WELL = (
    r"(?i)(?:\b0|\bno|without) (?:errors?|fail\w+|rejected|violations|missing)"
    r"|(?:errors?|fail\w+):? 0\b"
)
# Advice and the names of passing tests speak of errors too.
BESIDE_THE_POINT = (
    r"(?i)^\W*(?:\[\w+\] +)?(?:(?:re-?)?run (?:with|maven)|to see the full|for more info"
    r"|see \S+ for|this usually indicates|pass(?:ed)?\b|ok\b)"
    r"|\bexpected fail|\bxfail\b|\b(?:passed|ok)\W*(?:[\d.]+ ?m?s\)?)?$"
)
NOISE = f"{FRAMING}|(?:{BESIDE_THE_POINT})"


def guess(first: int, last: int, scales: Scales) -> Hit | None:
    """A line shaped like an error report, else one that speaks of trouble, else the last one.

    The line after `last` is often the one that says that the command failed.
    """
    near, far = (max(first, last - lines) for lines in (LINES_SEARCHED, LINES_ABOVE_A_TALLY))
    lines = _worth_reading(near, last, scales)
    lines = _since_a_success(lines) or lines
    verdict = scales.log.lines(last + 1, last + 1)
    counted = (_is(TALLY, line) for line in verdict + lines[::-1])
    line = (
        _report(lines)
        or _announced(verdict, scales)
        or _finding(near, last, scales)
        or _under_a_heading(lines)
        or (_distant_report(far, near - 1, scales) if any(counted) else None)
        or _trouble(lines)
        or _trouble(_last_warnings(near, last, scales))
    )
    if line:
        return hit_at(line, Trait.FOR_ANY_ERROR)
    return hit_at(_last_words(lines), Trait.FOR_LAST_OUTPUT) if lines else None


def _since_a_success(lines: list[Line]) -> list[Line]:
    """What a suite printed before it passed was meant."""
    passed = max((line.number for line in lines if re.match(SUCCESS, line.text)), default=0)
    return [line for line in lines if line.number > passed]


def _report(lines: list[Line]) -> Line | None:
    """The last report starts at the first of its lines, and a list of like reports at its top."""
    reports = [line for line in lines if _is(ANY_REPORT, line) and not _is(TALLY, line)]
    if not reports:
        return None
    start = _start_of_last(reports, LINES_IN_ONE_REPORT)
    shape = next(shape for shape in REPORTS if _is(shape, start))
    if shape not in REPORTS[:2]:
        return start
    alike = [line for line in reports if line.number <= start.number and _is(shape, line)]
    return _start_of_last(alike, LINES_IN_ONE_LIST)


def _distant_report(first: int, last: int, scales: Scales) -> Line | None:
    """Only lines with a word or a sign of a report are cleaned, since there are so many."""
    raw = scales.log.raw(first, last)
    numbers = [first + raw.count(b"\n", 0, end) for end in line_ends(SIGN_OF_A_REPORT, raw)]
    return _report(_telling(list(map(scales.log.line, numbers)), scales))


def _announced(verdict: list[Line], scales: Scales) -> Line | None:
    if not (verdict and _is(ANNOUNCEMENT, verdict[0])):
        return None
    below = _worth_reading(verdict[0].number + 1, verdict[0].number + LINES_IN_ONE_REPORT, scales)
    reason = _under_a_heading(below) or next(iter(below), None)
    return None if reason is None or _is(TALLY, reason) else reason


def _under_a_heading(lines: list[Line]) -> Line | None:
    return next((line for above, line in pairwise(lines) if _is(HEADING, above)), None)


def _finding(first: int, last: int, scales: Scales) -> Line | None:
    """Warnings are the cause where the command ends with them, or with a count of them."""
    lines = scales.log.lines(first, last)
    findings = _new([line for line in lines if _is(FINDING, line) and not _is(NOISE, line)], scales)
    if not findings:
        return None
    after = _worth_reading(findings[-1].number + 1, last, scales)
    ending = after[-LINES_IN_ONE_MESSAGE:] + scales.log.lines(last + 1, last + 1)
    last_said = len(after) <= LINES_UNDER_A_FINDING or any(_is(COUNTS_FINDINGS, e) for e in ending)
    if not last_said or _trouble([line for line in after if not _is(TALLY, line)]):
        return None
    return _start_of_last(findings, LINES_IN_ONE_LIST)


def _trouble(lines: list[Line]) -> Line | None:
    tallies = [line for line in lines if _is(TALLY, line)]
    near = [line for line in lines if line not in tallies][-LINES_OF_LAST_WORDS:]
    troubled = [line for line in near if _is(TROUBLE, line) and not _is(ALL_IS_WELL, line)]
    troubled = troubled or [line for line in tallies if not _is(ALL_IS_WELL, line)]
    return _start_of_last(troubled, LINES_IN_ONE_MESSAGE) if troubled else None


def _last_warnings(first: int, last: int, scales: Scales) -> list[Line]:
    """Some tools word what stops them as a warning."""
    end = [line for line in scales.log.lines(first, last) if not _is(NOISE, line)][::-1]
    return _new(list(takewhile(lambda line: "warn" in line.text.lower(), end))[::-1], scales)


def _last_words(lines: list[Line]) -> Line:
    """The heading of a list that ends the output, or else its last line."""
    end = lines[-LINES_IN_ONE_REPORT:]
    headings = [
        line for line, item in pairwise(end) if line.text[-1] == ":" and item.text[0] == " "
    ]
    return (headings or lines)[-1]


def _without_diffs(lines: list[Line]) -> Iterator[Line]:
    in_hunk = False
    for line in lines:
        in_hunk = line.text.startswith("@@ -") or (in_hunk and line.text[:1] in "+- ")
        if not in_hunk:
            yield line


def _worth_reading(first: int, last: int, scales: Scales) -> list[Line]:
    return _telling(list(_without_diffs(scales.log.lines(first, last))), scales)


def _telling(lines: list[Line], scales: Scales) -> list[Line]:
    lines = [line for line in lines if not (_is(NOISE, line) or is_harmless(line.text))]
    return _new(lines, scales) or lines


def _new(lines: list[Line], scales: Scales) -> list[Line]:
    return [line for line in lines if not scales.in_baseline(message_of(line.text))]


def _is(pattern: str, line: Line) -> bool:
    return exact(pattern).search(line.text.encode(errors="replace")) is not None


def _start_of_last(lines: list[Line], gap: int) -> Line:
    start, *earlier = reversed(lines)
    for line in earlier:
        if start.number - line.number > gap:
            break
        start = line
    return start
