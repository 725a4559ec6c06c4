"""What a finished log says about how its cell ran, and whether any test did."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import re2

from drci.logs.redact import redact
from drci.matrix.order import Outcome
from drci.model import Status, Text
from drci.report.not_run import NotRun

BLOCK_BYTES = 2**20
PYTEST_FOUND_NO_TESTS = "drci: exited with status 5"

COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
# After Actions' timestamp and a launcher's rank label.
TELLING_LINE = re2.compile(
    rb"(?m)^(?:\d{4}-\S+Z )?(?:\[[\w ,]+\](?:<std\w+>)?:? ?|\d+: )?=* ?"
    rb"(drci: [^\r\n]{1,300}"
    rb"|(?:no tests ran|\d+ (?:x?passed|x?failed|skipped|deselected|warnings?|errors?))"
    rb"(?:, \d+ [a-z ]+)* in [\d.]+ ?s"
    rb"|Ran \d+ tests? in |OK \(skipped=\d+"
    rb"|\[  PASSED  \] \d+ test|\[  SKIPPED \] \d+ test"
    rb"|No tests were found!!!|\d+% tests passed, \d+ tests failed out of \d+"
    rb"|\s*\d+ - \S+ \((?:Skipped|Disabled)\))"
)
# How many tests pytest, unittest, GoogleTest and CTest say that they ran or skipped.
RAN = re.compile(r"(\d+) (?:passed|failed|xfailed|xpassed|errors?)\b|PASSED  \] (\d+)")
SKIPPED = re.compile(r"(\d+) skipped|SKIPPED \] (\d+)")
RAN_OR_SKIPPED = re.compile(r"Ran (\d+) test|failed out of (\d+)")
SKIPPED_OF_THOSE = re.compile(r"skipped=(\d+)|\(Skipped\)")
FOUND_NONE = re.compile(r"(?i)no tests|deselected|warning|Ran 0 |PASSED  \] 0 ")


def read_outcome(log: Path, status: Status) -> Outcome:
    """The outcome, less times and host, of a cell whose command ended with `status`."""
    lines = list(_telling_lines(log))
    ours = [line for line in lines if line.startswith("drci: ")]
    opening = next((line for line in ours if line.startswith("drci: running")), "")
    gpus = re.match(r"drci: running on ([0-9]{1,6}) GPU", opening)
    backends = re.findall(r"(?ma)^drci: backend=([\w.-]{1,32}) *$", "\n".join(ours))
    reason = None
    if status is Status.PASSED or (status is Status.FAILED and PYTEST_FOUND_NO_TESTS in ours[-1:]):
        reason = _stated_reason(ours) or _why_no_test_ran([x for x in lines if x[:6] != "drci: "])
    return Outcome(
        status=Status.NOT_RUN if reason else status,
        gpus=int(gpus[1]) if gpus else 0,
        backend="+".join(list(dict.fromkeys(backends))[:3]) or None,
        on_cpu=opening.startswith("drci: running on CPU")
        or any(line.startswith("drci: ran on CPU") for line in ours),
        not_run_because=reason,
    )


def _stated_reason(ours: Sequence[str]) -> Text | None:
    for line in ours:
        if lack := re.fullmatch(r"drci: not run: needs (\d+) (GPUs?), found (\d+)", line):
            return NotRun.TOO_FEW_GPUS.text(needed=lack[1], unit=lack[2], found=lack[3])
        if stated := re.fullmatch(r"drci: not run: (.+)", line):
            return Text(redact("".join(filter(str.isprintable, stated[1]))))
    return None


def _why_no_test_ran(summaries: Sequence[str]) -> Text | None:
    text = "\n".join(summaries)

    def count(pattern: re.Pattern[str]) -> int:
        numbers = ("".join(found.groups("")) for found in pattern.finditer(text))
        return sum(int(number[:9] or 1) for number in numbers)

    if count(RAN) or count(RAN_OR_SKIPPED) > count(SKIPPED_OF_THOSE):
        return None
    if count(SKIPPED) or count(SKIPPED_OF_THOSE):
        return NotRun.ALL_SKIPPED.text()
    return NotRun.NO_TESTS.text() if FOUND_NONE.search(text) else None


def _telling_lines(log: Path) -> Iterator[str]:
    with log.open("rb") as file:
        while block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES):
            for found in TELLING_LINE.finditer(COLOUR.sub(b"", block)):
                yield found[1].decode(errors="replace")
