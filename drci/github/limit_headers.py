"""What an answer's headers say of rate limits, at GitHub and at the other CI systems."""

from collections.abc import Mapping
from typing import NamedTuple

LONGEST_WINDOW_SECONDS = 3600


class Window(NamedTuple):
    left: int
    limit: int
    renewed_in: float
    """In seconds."""


def window_in(headers: Mapping[str, str], prefix: str, now: float) -> Window | None:
    """The headers are found by lower-case names. `now` is a Unix time."""
    if f"{prefix}remaining" not in headers:
        return None
    names = ("remaining", "limit", "reset")
    left, limit, reset = (_number(headers, prefix + name) or 0 for name in names)
    # Buildkite counts the seconds, and the others give the time.
    return Window(left, limit, reset if reset <= LONGEST_WINDOW_SECONDS else reset - now)


def retry_after(headers: Mapping[str, str]) -> int | None:
    """In seconds."""
    return _number(headers, "retry-after")


def _number(headers: Mapping[str, str], name: str) -> int | None:
    whole = headers.get(name, "").partition(".")[0]
    return int(whole) if whole.isdecimal() else None
