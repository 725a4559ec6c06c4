"""Whether the test that was running at some line went on to pass."""

from drci.diagnosis.scan.patterns import line_ends
from drci.diagnosis.scan.shapes import Shape, fits
from drci.logs.log import Log

LINES_AT_ONCE = 500
# Cheap to look for in raw lines. Each line that has it is then cleaned and tried exactly.
SIGN_OF_A_RESULT = r"PASSED|FAIL|ERROR|\b(?:OK|ok)\b|session starts"


class NextResult:
    """It reads each line once, so it must be asked in the order of the log."""

    def __init__(self, log: Log, last: int) -> None:
        self._log, self._last = log, last
        self._at, self._is_a_pass = 0, False

    def is_a_pass(self, number: int) -> bool:
        if number >= self._at:
            self._at, self._is_a_pass = self._find(number + 1)
        return self._is_a_pass

    def _find(self, start: int) -> tuple[int, bool]:
        for first in range(start, self._last + 1, LINES_AT_ONCE):
            raw = self._log.raw(first, min(first + LINES_AT_ONCE - 1, self._last))
            for end in line_ends(SIGN_OF_A_RESULT, raw):
                line = self._log.line(first + raw.count(b"\n", 0, end))
                if fits(line.text, Shape.RESULT_IS_A_PASS, Shape.RESULT_IS_NO_PASS):
                    return line.number, not fits(line.text, Shape.RESULT_IS_NO_PASS)
        return self._last + 1, False
