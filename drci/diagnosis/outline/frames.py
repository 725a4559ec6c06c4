"""The stack that is printed with an error, innermost frame first."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

from drci.logs.lines import Line, stream_of
from drci.logs.log import Log

LINES_OF_A_STACK = 400
LINES_ABOVE_A_STACK = 8

PYTHON_FRAME = re.compile(r'(?P<indent> +)File "(?P<file>[^"]+)", line \d+,? in (?P<function>\S+)')
PYTEST_PLACE = re.compile(r"(?P<file>[^\s:]+\.py):\d+:(?: in (?P<function>\S+)| [\w.]*|)$")
PYTEST_BORDER = re.compile(r"___|_ _ _ |_ \S|===|--- |During handling|The above exception")
DEFINITION = re.compile(r"[> ] +(?:async )?def (\w+)")
# faulthandler, JavaScript, the JVM and the sanitizers print their stacks under the error.
FRAMES_BELOW = (
    PYTHON_FRAME,
    re.compile(r"\s+at (?:async )?(?P<function>[^\s(]+) ?\((?P<file>[^:)]+):\d"),
    re.compile(r"\s+#\d+ 0x\w+ in (?P<function>[^\s(]+)\S* (?:.* )?(?P<file>[^\s:]+):\d"),
)
FOREIGN = re.compile(
    r"(?:site|dist)-packages[/\\]|[/\\][Ll]ib(?:64)?[/\\]python\d|^<|torchinductor_|node_modules"
    r"|\.pyx$|^node$|^/usr/|/bin/\w+$|libsanitizer|compiler-rt|^(?:Assert\w*|Method)\.java$"
)


class Frame(NamedTuple):
    file: str
    function: str = ""
    source: str = ""

    @property
    def is_own(self) -> bool:
        """It is in the repository, and not in a library."""
        return not FOREIGN.search(self.file)


def frames_of(error: Line, log: Log, *, lines_into_message: int = 0) -> Iterator[Frame]:
    """`lines_into_message` is how far below the exception's first line `error` may stand."""
    if _is_pytest_error(error):
        return _of_pytest(error, log)
    return iter(_of_python(error, log, lines_into_message) or _below(error, log))


def _is_pytest_error(line: Line) -> bool:
    return line.text == "E" or line.text.startswith("E  ")


def _onward(start: Line, step: int, log: Log) -> Iterator[Line]:
    """The lines of the same process, going up or down from this one."""
    end = min(max(start.number + step * LINES_OF_A_STACK, 0), log.length + 1)
    lines = map(log.line, range(start.number + step, end, step))
    return (line for line in lines if (line.rank, line.task) == (start.rank, start.task))


def _of_python(error: Line, log: Log, lines_into_message: int) -> list[Frame]:
    """Empty where ranks without labels have written into each other's tracebacks."""
    upward, stack, skipped = _onward(error, -1, log), list[Line](), 0
    for line in upward:
        if "Traceback (most recent call last)" in line.text:
            break
        if line.text.startswith("  "):
            stack.append(line)
        elif line.text and (stack or (skipped := skipped + 1) > lines_into_message):
            return []
    else:
        return []
    around = [*islice(upward, 1), *islice(_onward(error, 1, log), 1)]
    if stream_of(error) is None and any(_is_in_a_traceback(line) for line in around):
        return []
    return [
        Frame(frame["file"], frame["function"], _source_under(frame, below))
        for below, line in pairwise([error, *stack])
        if (frame := PYTHON_FRAME.match(line.text))
    ]


def _is_in_a_traceback(line: Line) -> bool:
    return line.text.startswith(("    ", '  File "'))


def _source_under(frame: re.Match[str], below: Line) -> str:
    return below.text.strip() if below.text.startswith(frame["indent"] + " ") else ""


def _of_pytest(error: Line, log: Log) -> Iterator[Frame]:
    """A long entry has its place under its source, and a short entry has it above."""
    after = (line for line in _onward(error, 1, log) if line.text and not _is_pytest_error(line))
    below = takewhile(lambda line: not PYTEST_BORDER.match(line.text), islice(after, 30))
    place = next(filter(None, (PYTEST_PLACE.match(line.text) for line in below)), None)
    file, function, marked, last = place["file"] if place else "", "", "", ""
    for line in dropwhile(_is_pytest_error, _onward(error, -1, log)):
        place, border = PYTEST_PLACE.match(line.text), PYTEST_BORDER.match(line.text)
        if (place or border) and marked:
            yield Frame(file, function, marked)
            function = marked = ""
        if place and place["function"]:
            yield Frame(place["file"], place["function"], last)
        elif place:
            file = place["file"]
        elif border and not line.text.startswith("_ _ _"):
            return
        elif line.text.startswith(">"):
            marked = line.text[1:].strip()
        elif marked and (defined := DEFINITION.match(line.text)):
            function = defined[1]
        last = line.text.strip()
    if marked:
        yield Frame(file, function, marked)


def _below(error: Line, log: Log) -> list[Frame]:
    lines = _onward(error, 1, log)
    for line in islice(lines, LINES_ABOVE_A_STACK):
        if line.text.startswith(("Traceback", "Thread 0x")):
            break
        if first := _frame_in(line):
            return [first, *filter(None, takewhile(bool, map(_frame_in, lines)))]
    return []


def _frame_in(line: Line) -> Frame | None:
    found = next(filter(None, (pattern.match(line.text) for pattern in FRAMES_BELOW)), None)
    is_of_a_traceback = found and ", in " in found[0]
    return Frame(found["file"], found["function"]) if found and not is_of_a_traceback else None
