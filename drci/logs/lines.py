"""One raw line to its text, without what the CI system, the terminal or a launcher added."""

import re
from typing import NamedTuple

MAX_LINE_BYTES = 2000

ESCAPES = re.compile(
    rb"\x1b(?:\[8mha:[^\x1b\n]*\x1b\[0m"  # Jenkins hides its notes in concealed text.
    rb"|\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78M])"
)
SPELLED_ESCAPES = re.compile(rb"\^\[\[[\d;]*[mK]")
CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
STAMP = rf"(?:\d{{4}}-\d\d-\d\d[T ]|[A-Z][a-z]{{2}} [ \d]\d )?{CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
PREFIX = re.compile(
    rf"(?:[^\t]++\t(?P<step>[^\t]++)\t(?=\d{{4}}-))?"  # gh run view --log
    rf"(?:{STAMP}(?: \d\d[OE][ +]| |$)|\[{STAMP}\] ?)*"
    r"(?:[EWi]?:\t+ ?(?:\[Step \d+/\d+\](?: |$))?)?"  # TeamCity
    r"(?:#\d+ \d+\.\d+ )?"  # BuildKit
    r"(?:(?=[\w.-]++ +\|)[\w.-]+[-_]\d+ +\| )?"  # Docker Compose
    r"(?:[@\w/-]++:(?:test|build|lint|typecheck)[\w:-]*: )?"  # Turborepo
    r"(?: {0,3}(?P<task>\d{1,4}):(?: |$))?"  # srun --label, or ctest
    r"(?:[a-z][\w.-]*\d: (?=\[rank))?"  # pdsh
    r"(?:\[(?:\d+,)?(?P<mpi>\d{1,6})\]<std(?:out|err)>: ?)?"
    r"(?:\[(?:default|trainer)(?P<local>\d{1,4})\]:)?"
    r"(?:\((?:[A-Za-z_]+?(?:_TP| rank=| TP)(?P<worker>\d{1,4})\w*|\w+) pid=\d+[^)]*\) )*"
    r"(?:\[rank(?P<rank>\d{1,6})\]: ?)*"
    r"(?:(?:ERROR|CRITICAL) \d\d-\d\d \d\d:\d\d:\d\d (?:\[?[\w/.]+:\d+\] ?))?"  # vLLM
    r'(?: {2,16}\| (?=Traceback \(|  File "|[\w.]+(?:Error|Exception)(?::|$)))?'  # ExceptionGroup
)


class Line(NamedTuple):
    number: int
    text: str
    rank: int | None = None
    """The global rank in its label."""
    task: int | None = None
    """A label that is a rank only sometimes: srun's or ctest's number, or a local rank."""
    step: str | None = None

    @property
    def labelled(self) -> bool:
        return self.rank is not None or self.task is not None


def without_escapes(data: bytes) -> bytes:
    """Also with plain spaces for the no-break ones of a log that was copied from a web page."""
    if b"\xa0" in data:
        data = data.replace(b"\xc2\xa0", b" ")
    if (first := data.find(b"\x1b")) < 0:
        return data
    # Looking for one byte is much quicker than running a pattern over the rest.
    end = data.find(b"\n", data.rfind(b"\x1b")) + 1 or len(data)
    return data[:first] + ESCAPES.sub(b"", data[first:end]) + data[end:]


def newlines(data: bytes) -> int:
    """Twice as quick as `count`, which looks at one byte at a time."""
    return len(data) - len(data.replace(b"\n", b""))


def clean(number: int, raw: bytes) -> Line:
    """Of a line that was redrawn with carriage returns, this keeps what was drawn last."""
    raw = raw.rstrip(b"\r")
    raw = raw[raw.rfind(b"\r") + 1 :][:MAX_LINE_BYTES]
    text = (SPELLED_ESCAPES.sub(b"", raw) if b"^[" in raw else raw).decode(errors="replace")
    if not text.isprintable():
        text = CONTROLS.sub("", text)
    prefix = PREFIX.match(text)
    assert prefix, "every part of the prefix is optional"
    step, task, mpi, local, worker, rank = prefix.groups()
    rank, task = rank or mpi or worker, local or task
    return Line(
        number,
        text[prefix.end() :].rstrip(),
        int(rank) if rank else None,
        int(task) if task else None,
        step,
    )


def stream_of(line: Line) -> int | None:
    return line.rank if line.task is None else line.task
