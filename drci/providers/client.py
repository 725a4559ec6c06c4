"""Requests to a CI system's own API, with its token and within its rate limit."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from drci.github.api import TIMEOUT_SECONDS, Json, retry_briefly
from drci.github.deadline import Deadline, in_time
from drci.github.downloads import download, save
from drci.github.errors import ApiError, NotFoundError, RefusedError, ShadowError, UnavailableError
from drci.github.limit_headers import retry_after, window_in
from drci.github.limits import RESERVED_SHARE_OF_QUOTA, SECONDARY_LIMIT_SECONDS
from drci.model import UserError
from drci.store.notes import Cache, Notes

LIMIT_HEADERS = ("ratelimit-", "ratelimit-user-", "x-ratelimit-")
# Other workers' requests may be on their way.
SHARE_LEFT_UNUSED = 0.08
LONGEST_WAIT_SECONDS = 3600
ODD_ANSWER = (LookupError, TypeError, ValueError, AttributeError)
# By host, for the whole App.
PAUSED_UNTIL = Cache("ci-paused-until", datetime)
SCARCE_UNTIL = Cache("ci-scarce-until", datetime)


@dataclass(frozen=True)
class Quota:
    """What the systems last said of their rate limits. All workers share it."""

    notes: Notes
    now: Callable[[], datetime]

    def wait(self, note: Cache[datetime], host: str) -> float:
        until = self.notes.get(note, host)
        return max((until - self.now()).total_seconds(), 0) if until else 0

    def learn(self, host: str, answer: requests.Response) -> None:
        now, headers = self.now(), answer.headers
        pause = retry_after(headers) or _reset_in(headers, SHARE_LEFT_UNUSED, now)
        waits = {
            PAUSED_UNTIL: pause or SECONDARY_LIMIT_SECONDS * (answer.status_code == 429),
            SCARCE_UNTIL: _reset_in(headers, RESERVED_SHARE_OF_QUOTA, now),
        }
        for note, seconds in waits.items():
            if seconds > 0:
                until = now + timedelta(seconds=min(seconds, LONGEST_WAIT_SECONDS))
                self.notes.put(note, host, until)


class Client:
    """Every request goes to the configured host. Only reads are retried."""

    def __init__(
        self, url: str, headers: Mapping[str, str], *, shadow: bool, quota: Quota | None = None
    ) -> None:
        self._url, self._headers, self._shadow, self._quota = url, headers, shadow, quota
        self._host = urlsplit(url).netloc

    @property
    def has_room(self) -> bool:
        """Whether enough of the rate limit is left for requests that drci could do without."""
        return not (self._wait(SCARCE_UNTIL) or self._wait(PAUSED_UNTIL))

    def get(self, path: str, **query: object) -> Any:
        return self._read(path, query)[1]

    def pages(self, path: str, **query: object) -> Iterator[Json]:
        """The link to the next page is not followed, since it might name another host."""
        for page in count(1):
            has_next, items = self._read(path, {**query, "per_page": 100, "page": page})
            yield from items
            if not (has_next and items):
                return

    @retry_briefly
    def save(self, path: str, file: Path, limit: int) -> bool:
        """Saves at most `limit` bytes of a text, and says whether that was all of it."""
        with self._exchange("GET", path, {}, accept="text/plain") as (answer, deadline):
            if not answer.is_redirect:
                return save(answer, file, limit, deadline)
        return download(urljoin(answer.url, answer.headers["Location"]), file, limit)

    def write(self, method: str, path: str, body: object = None, **query: object) -> Any:
        if self._shadow:
            raise ShadowError(method, path)
        with self._exchange(method, path, query, body) as (answer, _):
            return self._json(answer)

    def press(self, path: str) -> None:
        """Posts as a page's button does, which is answered with a redirect."""
        try:
            self.write("POST", path)
        except RefusedError as error:
            if error.status != 302:
                raise

    @retry_briefly
    def _read(self, path: str, query: Mapping[str, object]) -> tuple[bool, Any]:
        with self._exchange("GET", path, query) as (answer, _):
            has_next = "next" in answer.links or answer.headers.get("X-Next-Page")
            return bool(has_next), self._json(answer)

    def _json(self, answer: requests.Response) -> Any:
        if answer.is_redirect:
            raise RefusedError(answer.status_code, f"{self._host} points to another address")
        return answer.json() if answer.content else None

    def _wait(self, note: Cache[datetime]) -> float:
        return self._quota.wait(note, self._host) if self._quota else 0

    @contextmanager
    def _exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any],
        body: Any = None,
        accept: str = "application/json",
    ) -> Iterator[tuple[requests.Response, Deadline]]:
        if wait := self._wait(PAUSED_UNTIL):
            raise UnavailableError(f"the rate limit of {self._host} is reached", wait)
        try:
            with (
                in_time(self._host) as deadline,
                deadline.session.request(
                    method,
                    self._url + path,
                    params=query,
                    json=body,
                    headers={**self._headers, "Accept": accept},
                    timeout=TIMEOUT_SECONDS,
                    stream=True,
                    # requests would take the token to any host, or use one from ~/.netrc.
                    allow_redirects=False,
                    auth=lambda request: request,
                ) as answer,
            ):
                self._judge(answer)
                yield answer, deadline
        except requests.RequestException as error:
            raise UnavailableError(f"cannot reach {self._host} ({type(error).__name__})") from None

    def _judge(self, answer: requests.Response) -> None:
        if self._quota:
            self._quota.learn(self._host, answer)
        if (status := answer.status_code) >= 500 or status == 429:
            raise UnavailableError(f"{self._host} answered {status}", self._wait(PAUSED_UNTIL))
        if status >= 400:
            raise (NotFoundError if status == 404 else RefusedError)(
                status, f"{self._host} refused"
            )


@contextmanager
def making_sense() -> Iterator[None]:
    """An answer of another shape counts as a refusal."""
    try:
        yield
    except ODD_ANSWER as error:
        raise RefusedError(502, f"drci cannot make sense of the answer ({error!r})") from None


@contextmanager
def trying_out(name: str, title: str, token: str, has_projects: bool = False) -> Iterator[None]:
    """For `drci doctor`: turns whatever goes wrong into the setting to mend."""
    variable = f"DRCI_{name.upper()}"
    try:
        yield
    except NotFoundError as error:
        more = " and DRCI_CI_PROJECTS, and that the token may read those" if has_projects else ""
        raise UserError(f"{error}; check {variable}_URL{more}") from None
    except RefusedError as error:
        raise UserError(f"{error}; set {variable}_TOKEN to {token}") from None
    except ApiError as error:
        raise UserError(f"{error}; check the network and {variable}_URL") from None
    except ODD_ANSWER:
        raise UserError(f"the answer is not {title}'s; check {variable}_URL") from None


def basic(user_and_password: str) -> dict[str, str]:
    return {"Authorization": f"Basic {b64encode(user_and_password.encode()).decode()}"}


def _reset_in(headers: Mapping[str, str], share: float, now: datetime) -> float:
    """Seconds until every limit of which at most `share` is left is renewed."""
    windows = filter(None, (window_in(headers, each, now.timestamp()) for each in LIMIT_HEADERS))
    return max((each.renewed_in for each in windows if each.left <= each.limit * share), default=0)
