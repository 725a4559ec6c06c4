"""Today's GitHub, asked once for each thing and then read from the disk.

An answer that was fetched after some moment holds all that had happened by then. So each read says
which moment it is for, and only an answer that is older than that is fetched again.
"""

import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel

from drci.bot.standalone.replay.scrub import scrubbed
from drci.bot.standalone.replay.shelf import Shelf
from drci.github.api import Api, Json, ServerError
from drci.github.errors import ApiError, NotFoundError, RefusedError, UnavailableError
from drci.logs.redact.values import MASK
from drci.model import Repo, UserError

T = TypeVar("T")

NEVER_CHANGES = datetime.min.replace(tzinfo=UTC)
WAITS_IN_AN_OUTAGE = (2, 10)
MOST_ERRORS_IN_A_ROW = 8
LASTING_REFUSALS = (404, 409, 410, 422)
SHORTEST_TOKEN = 16


class Halt(BaseException):
    """The replay cannot go on. As an Exception, it would be taken for a log that is missing."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


def unwritable(folder: str, error: OSError, variable: str) -> Halt:
    cause = f"cannot write to {folder}: {error.strerror}"
    return Halt(UserError(f"{cause}; make room, or set {variable}"))


class ForbiddenError(RefusedError):
    """The token lacks a permission that a replay can do without."""


class Entry(BaseModel):
    at: datetime
    value: Any = None
    refusal: tuple[int, str] | None = None


class Archive:
    """Paths are below the repository's."""

    def __init__(
        self, api: Api, repo: Repo, shelf: Shelf, today: datetime, time_scale: float
    ) -> None:
        self.repo, self.today = repo, today
        self.api, self.root = api, f"/repos/{repo.name}"
        self.shelf, self._time_scale = shelf, time_scale
        self._fetched: set[str] = set()
        self.failed: dict[str, ServerError] = {}
        """What GitHub would not give in this run."""
        self._errors_in_a_row = 0

    def get(self, path: str, moment: datetime, **query: object) -> Any:
        def fetch() -> Any:
            return self.api.get(self.root + path, **query)

        return self.remember(f"{path}?{urlencode(query)}", moment, fetch)

    def pages(
        self, path: str, moment: datetime, key: str | None = None, **query: object
    ) -> list[Json]:
        def fetch() -> list[Json]:
            return [*self.api.pages(self.root + path, key, **query)]

        listed: list[Json] = self.remember(f"{path}?{urlencode(query)}", moment, fetch)
        return listed

    def remember(
        self, key: str, moment: datetime, fetch: Callable[[], Any], *, optional: bool = False
    ) -> Any:
        """`optional` is for what not every token may read. It then raises a ForbiddenError."""
        entry = self.stored(key)
        if entry is None or (entry.at <= moment and key not in self._fetched):
            try:
                entry = Entry(
                    at=self.today, value=scrubbed(self.ask(key, fetch, optional=optional))
                )
            except ForbiddenError:
                raise
            except RefusedError as error:
                entry = Entry(at=self.today, refusal=(error.status, error.message))
            self.store(key, entry)
        if entry.refusal:
            raise (NotFoundError if entry.refusal[0] in (404, 410) else RefusedError)(
                *entry.refusal
            )
        return entry.value

    def settled(self, at: datetime, within: timedelta) -> datetime:
        """The moment to ask for, when what followed `at` matters but need not be up to date."""
        return max(at, min(self.today - timedelta(hours=1), at + within))

    def ask(self, what: str, fetch: Callable[[], T], *, optional: bool = False) -> T:
        """Raises an ApiError only where the trouble seems to be with the one thing asked for."""
        if what in self.failed:
            raise self.failed[what]
        try:
            answer = self._with_retries(fetch)
        except ServerError as error:
            self.failed[what] = error
            self._errors_in_a_row += 1
            if self._errors_in_a_row < MOST_ERRORS_IN_A_ROW:
                raise
            raise Halt(error) from None
        except RefusedError as error:
            if error.status in LASTING_REFUSALS:
                raise
            if optional and error.status == 403:
                raise ForbiddenError(error.status, error.message) from None
            raise Halt(error) from None
        except ApiError as error:
            raise Halt(error) from None
        self._errors_in_a_row = 0
        return answer

    def stored(self, key: str) -> Entry | None:
        with suppress(ValueError):
            return Entry.model_validate_json(self.shelf.get(key) or b"")
        return None

    def store(self, key: str, entry: Entry) -> None:
        self.put(key, [json.dumps(dict(entry), default=str).encode()])
        self._fetched.add(key)

    def put(self, key: str, chunks: Iterable[bytes]) -> None:
        """Our own token is masked even where it has no known format."""
        token = self.api.token.encode()
        if len(token) >= SHORTEST_TOKEN:
            chunks = (chunk.replace(token, MASK.encode()) for chunk in chunks)
        try:
            self.shelf.put(key, chunks)
        except OSError as error:
            raise unwritable(str(self.shelf.folder), error, "XDG_CACHE_HOME") from None

    def _with_retries(self, fetch: Callable[[], T]) -> T:
        for wait in WAITS_IN_AN_OUTAGE:
            with suppress(UnavailableError):
                return fetch()
            time.sleep(wait * self._time_scale)
        return fetch()
