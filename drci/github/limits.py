"""What one identity has spent of its rate limits, and what GitHub has said of them."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from prometheus_client import Gauge

from drci.github.errors import UnavailableError
from drci.github.limit_headers import Window, retry_after, window_in

SECONDARY_LIMIT_SECONDS = 60
# The end of a rate limit is sat out, since a task that fails has to start from its beginning.
LONGEST_PAUSE_SECONDS = 2
RESERVED_SHARE_OF_QUOTA = 0.2
# GitHub allows 900.
POINTS_OF_A_BUSY_MINUTE, POINTS_OF_A_WRITE = 600, 5
QUOTA_LEFT = Gauge("drci_github_quota_left", "Requests left in this hour", ["installation"])


class Limits:
    def __init__(
        self, installation_id: int | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._installation_id, self._now = installation_id, clock
        self._limited_until = self._scarce_until = 0.0
        self._points: deque[float] = deque(maxlen=POINTS_OF_A_BUSY_MINUTE)

    @property
    def wait_for_room(self) -> float:
        """Seconds until enough is left for requests that drci could do without."""
        return max(self._scarce_until - self._now(), 0)

    @property
    def wait_for_a_lull(self) -> float:
        """Seconds until this process's last minute no longer counts as busy."""
        is_full = len(self._points) == POINTS_OF_A_BUSY_MINUTE
        return max(self._points[0] + 60 - self._now(), 0) if is_full else 0

    def admit(self, method: str) -> None:
        """Raises while a limit lasts, since GitHub may ban an App that goes on asking."""
        if (wait := self._limited_until - self._now()) > LONGEST_PAUSE_SECONDS:
            raise UnavailableError("GitHub's rate limit is reached", wait)
        if wait > 0:
            time.sleep(wait)
        self._points.extend([self._now()] * (1 if method == "GET" else POINTS_OF_A_WRITE))

    def learn(self, status: int, headers: Mapping[str, str], message: str) -> None:
        """Raises if the answer is a refusal for the rate limit."""
        if window := _window_in(headers):
            is_scarce = window.left < window.limit * RESERVED_SHARE_OF_QUOTA
            self._scarce_until = self._now() + window.renewed_in if is_scarce else 0
            if self._installation_id:
                QUOTA_LEFT.labels(self._installation_id).set(window.left)
        if wait := _demanded_wait(status, headers, message):
            self._limited_until = self._now() + wait
            raise UnavailableError("GitHub's rate limit is reached", wait)


def _demanded_wait(status: int, headers: Mapping[str, str], message: str) -> float:
    if status not in (403, 429):
        return 0
    if (seconds := retry_after(headers)) is not None:
        return max(seconds, 1)
    if (window := _window_in(headers)) and not window.left:
        return max(window.renewed_in, 1)
    return SECONDARY_LIMIT_SECONDS if status == 429 or "rate limit" in message.lower() else 0


def _window_in(headers: Mapping[str, str]) -> Window | None:
    """By GitHub's own clock, with which ours may disagree."""
    now = time.time()
    with suppress(ValueError):
        now = parsedate_to_datetime(headers.get("date", "")).timestamp()
    return window_in(headers, "x-ratelimit-", now)
