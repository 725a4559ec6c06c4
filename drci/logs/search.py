"""The lines of a raw log that begin in a given way, found in linear time."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import re2

from drci.logs.lines import without_escapes

BLOCK_BYTES = 2**20
# A BOM, Actions' timestamp, a launcher's rank label and the frame around pytest's tally.
BEFORE_THE_TEXT = r"(?m)^\x{feff}?(?:\d{4}-\S+Z )?(?:\[[\w ,]+\](?:<std\w+>)?:? ?|\d+: )?=* ?"


def find_lines(log: Path, *patterns: str) -> Iterator[str]:
    """What any of the RE2 patterns matches at the start of a line's own text."""
    line = _compiled(patterns)
    with log.open("rb") as file:
        while block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES):
            for found in line.finditer(without_escapes(block)):
                yield found[1].decode(errors="replace")


@cache
def _compiled(patterns: tuple[str, ...]) -> Any:
    return re2.compile(f"{BEFORE_THE_TEXT}({'|'.join(patterns)})".encode())
