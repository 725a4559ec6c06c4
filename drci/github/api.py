"""Requests to GitHub's REST API. Reads are retried here; a write never is."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Auth, Github
from github.Requester import Requester
from prometheus_client import Counter
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from drci.github.errors import NotFoundError, RefusedError, ShadowError, UnavailableError

Json = dict[str, Any]

API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 20
SECONDARY_LIMIT_SECONDS = 60
# The end of a rate limit is sat out, since a task that fails has to start from its beginning.
LONGEST_PAUSE_SECONDS = 2
RESERVED_SHARE_OF_QUOTA = 0.2
# Each divides the one before it, so the items read so far always fill whole pages.
PAGE_SIZES = (100, 25, 5)
REQUESTS = Counter("drci_github_requests", "Requests sent to GitHub", ["method", "status"])

retry_briefly = retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, UnavailableError) and not error.retry_after
    ),
    stop=stop_after_attempt(4),
    wait=wait_exponential(multiplier=0.1),
    reraise=True,
)


class ServerError(UnavailableError):
    """GitHub was reached, and failed."""


class RenewableAuth(Auth.Auth):
    """A token that can be replaced when GitHub stops accepting it."""

    def forget(self) -> None:
        raise NotImplementedError


class Api:
    """One identity's access to the API. It may be shared by threads."""

    def __init__(self, base_url: str, auth: Auth.Auth) -> None:
        self.base_url = base_url
        self._auth = auth
        self._local = threading.local()
        self._limited_until = 0.0
        self._scarce_until = 0.0

    @classmethod
    def with_token(cls, base_url: str, token: str) -> "Api":
        return cls(base_url, Auth.Token(token))

    @property
    def token(self) -> str:
        return self._auth.token

    @property
    def has_room(self) -> bool:
        """Whether enough of the rate limit is left for requests that drci could do without."""
        return time.time() >= self._scarce_until

    def get(self, path: str, **query: object) -> Any:
        return self._read(path, query)[1]

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Json]:
        """Every item of a list, fetched as far as it is consumed."""
        url: str | None = path
        query.setdefault("per_page", PAGE_SIZES[0])
        while url:
            headers, page = self._read(url, query)
            yield from page[key] if key else page
            links = requests.utils.parse_header_links(headers.get("link", ""))
            url, query = next((x["url"] for x in links if x.get("rel") == "next"), None), {}

    def heavy_pages(self, path: str, key: str, **query: object) -> list[Json]:
        """Every item of a list whose full pages can be too much for GitHub to make."""
        items: list[Json] = []
        for size in PAGE_SIZES:
            resumed = {"page": len(items) // size + 1} if items else {}
            try:
                for item in self.pages(path, key, **query, **resumed, per_page=size):
                    items.append(item)
                break
            except ServerError:
                if size == PAGE_SIZES[-1]:
                    raise
        return items

    def location(self, path: str) -> str:
        """Where a download redirects to. That URL is signed, and must get no token."""
        return str(self._read(path, {})[0]["location"])

    def write(self, method: str, path: str, body: Json | None = None) -> Any:
        return self._send(method, path, {}, body)[1]

    @retry_briefly
    def _read(self, path: str, query: Mapping[str, object]) -> tuple[Json, Any]:
        return self._send("GET", path, query, None)

    def _send(
        self, method: str, path: str, query: Mapping[str, object], body: Json | None
    ) -> tuple[Json, Any]:
        if (wait := self._limited_until - time.time()) > LONGEST_PAUSE_SECONDS:
            raise UnavailableError("GitHub's rate limit is reached", wait)
        if wait > 0:
            time.sleep(wait)
        status, headers, data = self._exchange(method, path, query, body)
        if status == 401 and isinstance(self._auth, RenewableAuth):
            self._auth.forget()
            status, headers, data = self._exchange(method, path, query, body)
        if "x-ratelimit-remaining" in headers:
            self._scarce_until = _scarce_until(headers)
        if status < 400 and status != 307:
            return headers, data
        message = str(data.get("message", "")) if isinstance(data, dict) else ""
        if wait := _rate_limit_wait(status, headers, message):
            self._limited_until = time.time() + wait
            raise UnavailableError("GitHub's rate limit is reached", wait)
        # 307 answers a write to a renamed repository; the next read learns its name.
        if status >= 500 or status in (307, 408):
            failed = ServerError if status >= 500 else UnavailableError
            raise failed(f"GitHub answered {status} to {method} {path}")
        raise (NotFoundError if status in (404, 410) else RefusedError)(status, message)

    def _exchange(
        self, method: str, path: str, query: Mapping[str, object], body: Json | None
    ) -> tuple[int, Json, Any]:
        try:
            status, headers, text = self._requester().requestJson(
                method, path, parameters=dict(query), input=body
            )
        except requests.RequestException as error:
            REQUESTS.labels(method, "none").inc()
            host = urlsplit(self.base_url).netloc
            raise UnavailableError(f"cannot reach {host} ({type(error).__name__})") from error
        except (RuntimeError, AssertionError) as error:
            # PyGithub's way of refusing to take the token to another host.
            raise UnavailableError(f"{self.base_url} points to another address") from error
        REQUESTS.labels(method, status).inc()
        try:
            return status, headers, json.loads(text) if text else None
        except ValueError:
            if status < 300:
                raise UnavailableError(f"{self.base_url} did not answer with JSON") from None
            return status, headers, None

    def _requester(self) -> Requester:
        # PyGithub's connection is not safe across threads, and its own retry repeats POSTs.
        if not hasattr(self._local, "client"):
            self._local.client = Github(
                auth=self._auth,
                base_url=self.base_url,
                timeout=TIMEOUT_SECONDS,
                user_agent="drci",
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
                api_version=API_VERSION,
            )
        client: Github = self._local.client
        return client.requester


class ShadowApi(Api):
    """The same access, for reading only. This is what keeps shadow mode's promise."""

    def __init__(self, api: Api) -> None:
        super().__init__(api.base_url, api._auth)
        self._api = api

    @property
    def has_room(self) -> bool:
        return self._api.has_room

    def _send(
        self, method: str, path: str, query: Mapping[str, object], body: Json | None
    ) -> tuple[Json, Any]:
        if method != "GET":
            raise ShadowError(method, path)
        return self._api._send(method, path, query, body)


def _scarce_until(headers: Json) -> float:
    left, limit, reset = (
        float(headers.get(f"x-ratelimit-{name}", 0)) for name in ("remaining", "limit", "reset")
    )
    return reset if left < limit * RESERVED_SHARE_OF_QUOTA else 0


def _rate_limit_wait(status: int, headers: Json, message: str) -> float:
    if status not in (403, 429):
        return 0
    if str(headers.get("retry-after", "")).isdecimal():
        return max(float(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0":
        return max(float(headers.get("x-ratelimit-reset", 0)) - time.time(), 1)
    return SECONDARY_LIMIT_SECONDS if status == 429 or "rate limit" in message.lower() else 0
