"""The logs behind a path on the command line."""

import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from drci.diagnosis.sources.files import sorted_by_kind
from drci.logs.archive import Member, folder_members, zip_members
from drci.logs.decode import reading
from drci.logs.log import Log, open_log, read_log
from drci.model import UserError

STDIN = "standard input"


def logs_in(path: str) -> Iterator[tuple[str, Log]]:
    """Each log of a file, a zip, a folder or `-` after its name. It is open until the next."""
    if path == "-":
        with read_log(sys.stdin.buffer, STDIN) as log:
            yield STDIN, log
    elif Path(path).is_dir():
        yield from _logs_among(folder_members(Path(path)), path)
    elif Path(path).is_file() and zipfile.is_zipfile(path):
        with zip_members(Path(path), path) as members:
            yield from _logs_among(members, path)
    else:
        with open_log(Path(path)) as log:
            yield path, log


def _logs_among(members: list[Member], path: str) -> Iterator[tuple[str, Log]]:
    logs, _reports = sorted_by_kind(members)
    if not logs:
        raise UserError(f"{path} holds no log; check the path")
    for member in logs:
        name = str(Path(path, member.name))
        with reading(name), member.open() as stream, read_log(stream, name) as log:
            yield name, log
