"""Logs and artifacts, fetched from signed URLs with no token and within limits of size and time."""

import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests

from drci.github.deadline import LONGEST_SECONDS, Deadline, TooSlowError, in_time
from drci.github.errors import NotFoundError, UnavailableError

SILENCE_SECONDS = 20
MEGABYTE = 1_000_000
LOG_HEAD_BYTES = 8 * MEGABYTE
LOG_TAIL_BYTES = 120 * MEGABYTE
LOG_DOWNLOAD_BYTES = 2000 * MEGABYTE


def download(url: str, path: Path, limit: int) -> bool:
    """Saves at most `limit` bytes, and says whether that was all of it."""
    host = urlsplit(url).hostname
    try:
        with (
            in_time(host) as deadline,
            # Without an `auth`, requests would send credentials that it finds in ~/.netrc.
            deadline.session.get(
                url, stream=True, timeout=SILENCE_SECONDS, auth=lambda request: request
            ) as answer,
        ):
            if answer.status_code in (404, 410):
                raise NotFoundError(answer.status_code, "the file is gone")
            if not answer.ok:
                raise UnavailableError(f"{host} answered {answer.status_code}")
            return save(answer, path, limit, deadline)
    except requests.RequestException as error:
        raise UnavailableError(f"cannot download from {host} ({type(error).__name__})") from None


def save(answer: requests.Response, path: Path, limit: int, deadline: Deadline) -> bool:
    with path.open("wb") as file:
        for chunk in answer.iter_content(1 << 16):
            deadline.bytes_received += len(chunk)
            room = limit - file.tell()
            file.write(chunk[:room])
            if len(chunk) > room:
                return False
    return True


def join_downloads(
    parts: Iterable[Callable[[Path, int], bool]], path: Path, limit: int
) -> tuple[Path, bool] | None:
    """One log of several, and whether it is whole. None if there is no part, or all are gone."""
    part, outcomes, start = path.with_suffix(".part"), [], time.monotonic()
    with path.open("wb") as joined:
        for fetch in parts:
            if (elapsed := time.monotonic() - start) > LONGEST_SECONDS:
                raise TooSlowError("the parts of a log", elapsed)
            with suppress(NotFoundError):
                outcomes.append(fetch(part, limit - joined.tell()))
                with part.open("rb") as file:
                    shutil.copyfileobj(file, joined)
    return (path, all(outcomes)) if outcomes else None


def cut_middle(log: Path) -> bool:
    """Keeps an oversized log's start and end, and says whether it was cut."""
    size = log.stat().st_size
    if size <= LOG_HEAD_BYTES + LOG_TAIL_BYTES:
        return False
    with log.open("rb") as reader, log.open("r+b") as writer:
        reader.seek(size - LOG_TAIL_BYTES)
        writer.seek(LOG_HEAD_BYTES - 1)
        writer.write(b"\n")
        shutil.copyfileobj(reader, writer)
        writer.truncate()
    return True
