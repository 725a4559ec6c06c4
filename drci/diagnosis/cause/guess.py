"""A best guess at the line, for tools that no rule knows."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from drci.diagnosis.cause.scales import Scales
from drci.diagnosis.marks import Trait
from drci.diagnosis.scan.hits import Hit, hit_at, is_harmless, message_of
from drci.diagnosis.scan.patterns import line_ends
from drci.diagnosis.scan.shapes import Shape, fits, pattern_of
from drci.logs.lines import Line

LINES_SEARCHED = 60
LINES_OF_LAST_WORDS = 25
LINES_ABOVE_A_TALLY = 600
LINES_IN_ONE_REPORT = 12
LINES_IN_ONE_LIST = 40
LINES_IN_ONE_MESSAGE = 3
LINES_UNDER_A_FINDING = 2

NOISE = (Shape.FRAMING, Shape.BESIDE_THE_POINT)
LISTED_REPORTS = (Shape.TEST_VERDICT, Shape.ERROR_AT_A_PLACE)
REPORTS = (*LISTED_REPORTS, Shape.ERROR_LABEL, Shape.UNMET_EXPECTATION)


def guess(first: int, last: int, scales: Scales) -> Hit | None:
    """A line shaped like an error report, else one that speaks of trouble, else the last one.

    The line after `last` is often the one that says that the command failed.
    """
    near, far = (max(first, last - lines) for lines in (LINES_SEARCHED, LINES_ABOVE_A_TALLY))
    lines = _worth_reading(near, last, scales)
    lines = _since_a_success(lines) or lines
    verdict = scales.log.lines(last + 1, last + 1)
    counted = (fits(line.text, Shape.TALLY) for line in verdict + lines[::-1])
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


def reports_among(first: int, last: int, scales: Scales) -> list[Line]:
    """Every line that a guess could have been."""
    shapes = (*REPORTS, Shape.FINDING, Shape.TROUBLE, Shape.SUCCESS)
    lines = list(_without_diffs(scales.log.lines(first, last)))
    reports = _since_a_success(
        _telling([line for line in lines if fits(line.text, *shapes)], scales)
    )
    warned = (line for line in lines if line.text.startswith("[warn] "))
    return [*_not_well([line for line in reports if not fits(line.text, Shape.TALLY)]), *warned]


def _since_a_success(lines: list[Line]) -> list[Line]:
    """What a suite printed before it passed was meant."""
    passed = max((line.number for line in lines if fits(line.text, Shape.SUCCESS)), default=0)
    return [line for line in lines if line.number > passed]


def _report(lines: list[Line]) -> Line | None:
    """The last report starts at the first of its lines, and a list of like reports at its top."""
    reports = [line for line in lines if fits(line.text, *REPORTS)]
    reports = [line for line in reports if not fits(line.text, Shape.TALLY)]
    if not reports:
        return None
    start = _start_of_last(reports, LINES_IN_ONE_REPORT)
    shape = next((shape for shape in LISTED_REPORTS if fits(start.text, shape)), None)
    if shape is None:
        return start
    alike = [line for line in reports if line.number <= start.number and fits(line.text, shape)]
    return _start_of_last(alike, LINES_IN_ONE_LIST)


def _distant_report(first: int, last: int, scales: Scales) -> Line | None:
    """Only lines with a word or a sign of a report are cleaned, since there are so many."""
    raw = scales.log.raw(first, last)
    signs = line_ends(pattern_of(Shape.SIGN_OF_A_REPORT), raw)
    numbers = [first + raw.count(b"\n", 0, end) for end in signs]
    return _report(_telling(list(map(scales.log.line, numbers)), scales))


def _announced(verdict: list[Line], scales: Scales) -> Line | None:
    if not (verdict and fits(verdict[0].text, Shape.ANNOUNCEMENT)):
        return None
    below = _worth_reading(verdict[0].number + 1, verdict[0].number + LINES_IN_ONE_REPORT, scales)
    reason = _under_a_heading(below) or next(iter(below), None)
    return None if reason is None or fits(reason.text, Shape.TALLY) else reason


def _under_a_heading(lines: list[Line]) -> Line | None:
    return next((line for above, line in pairwise(lines) if fits(above.text, Shape.HEADING)), None)


def _finding(first: int, last: int, scales: Scales) -> Line | None:
    """Warnings are the cause where the command ends with them, or with a count of them."""
    lines = [line for line in scales.log.lines(first, last) if fits(line.text, Shape.FINDING)]
    findings = _new([line for line in lines if not fits(line.text, *NOISE)], scales)
    if not findings:
        return None
    after = _worth_reading(findings[-1].number + 1, last, scales)
    ending = after[-LINES_IN_ONE_MESSAGE:] + scales.log.lines(last + 1, last + 1)
    counted = (fits(line.text, Shape.COUNT_OF_FINDINGS) for line in ending)
    last_said = len(after) <= LINES_UNDER_A_FINDING or any(counted)
    if not last_said or _trouble([line for line in after if not fits(line.text, Shape.TALLY)]):
        return None
    return _start_of_last(findings, LINES_IN_ONE_LIST)


def _trouble(lines: list[Line]) -> Line | None:
    tallies = [line for line in lines if fits(line.text, Shape.TALLY)]
    near = [line for line in lines if line not in tallies][-LINES_OF_LAST_WORDS:]
    troubled = _not_well([line for line in near if fits(line.text, Shape.TROUBLE)])
    troubled = troubled or _not_well(tallies)
    return _start_of_last(troubled, LINES_IN_ONE_MESSAGE) if troubled else None


def _not_well(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not fits(line.text, Shape.ALL_IS_WELL)]


def _last_warnings(first: int, last: int, scales: Scales) -> list[Line]:
    """Some tools word what stops them as a warning."""
    end = [line for line in scales.log.lines(first, last) if not fits(line.text, *NOISE)][::-1]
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
    lines = [line for line in lines if not (fits(line.text, *NOISE) or is_harmless(line.text))]
    return _new(lines, scales) or lines


def _new(lines: list[Line], scales: Scales) -> list[Line]:
    return [line for line in lines if not scales.baseline.has(message_of(line.text))]


def _start_of_last(lines: list[Line], gap: int) -> Line:
    start, *earlier = reversed(lines)
    for line in earlier:
        if start.number - line.number > gap:
            break
        start = line
    return start
