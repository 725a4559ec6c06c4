"""Requests to GitHub's REST API. Reads are retried here; a write never is."""

import copy
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from github import Auth, Github
from github.Requester import Requester
from prometheus_client import Counter
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from drci.github import answers
from drci.github.downloads import download
from drci.github.errors import NotFoundError, RefusedError, UnavailableError
from drci.github.limits import Limits

Json = dict[str, Any]

API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 20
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

    def __init__(self, base_url: str, auth: Auth.Auth, limits: Limits | None = None) -> None:
        self.base_url = base_url
        self.limits = limits or Limits()
        self._auth = auth
        # Answers are filed under this, so that they do not keep a visitor's token alive.
        self._name = object()
        self._local = threading.local()
        self._before_write: Callable[[str, str], None] | None = None

    @classmethod
    def with_token(cls, base_url: str, token: str) -> "Api":
        return cls(base_url, Auth.Token(token))

    @property
    def token(self) -> str:
        return self._auth.token

    @property
    def has_room(self) -> bool:
        """Whether enough of the rate limit is left for requests that drci could do without."""
        return not self.limits.wait_for_room

    def guarded(self, before_write: Callable[[str, str], None]) -> "Api":
        """The same access. `before_write` gets each write's method and path, and may refuse it."""
        api = copy.copy(self)
        api._before_write = before_write
        return api

    def forget_token(self) -> bool:
        """False if no other can be had."""
        if isinstance(self._auth, RenewableAuth):
            self._auth.forget()
        return isinstance(self._auth, RenewableAuth)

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

    def save(self, path: str, file: Path, limit: int) -> bool:
        """Downloads at most `limit` bytes, and says whether that was all.

        GitHub redirects to a signed URL, which must get no token.
        """
        return self._download(path, file, limit)

    def write(self, method: str, path: str, body: Json | None = None) -> Any:
        return self._parsed(self._send(method, path, {}, body, {})[2])

    @retry_briefly
    def _download(self, path: str, file: Path, limit: int) -> bool:
        return download(self._read(path, {})[0]["location"], file, limit)

    def _read(self, path: str, query: Mapping[str, object]) -> tuple[Json, Any]:
        """The headers and the body. Every read passes here."""
        return self._fetch(path, query)

    @retry_briefly
    def _fetch(self, path: str, query: Mapping[str, object]) -> tuple[Json, Any]:
        key = self._name, path, urlencode(query)
        known = answers.recall(key)
        condition = {"If-None-Match": known.etag} if known else {}
        status, headers, text = self._send("GET", path, query, None, condition)
        if known and status == 304:
            return {"link": known.link}, self._parsed(known.text)
        data = self._parsed(text) if status < 300 else None
        if status == 200 and not _may_gain_a_page(data, headers):
            answers.keep(key, headers, text)
        return headers, data

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        body: Json | None,
        condition: Mapping[str, str],
    ) -> tuple[int, Json, str]:
        exchange = partial(self._exchange, method, path, query, body, condition)
        self.limits.admit(method)
        if method != "GET" and self._before_write:
            self._before_write(method, path)
        status, headers, text = exchange()
        if status == 401 and self.forget_token():
            status, headers, text = exchange()
        message = _message_in(text) if status >= 400 else ""
        self.limits.learn(status, headers, message)
        if status < 400 and status != 307:
            return status, headers, text
        # 307 answers a write to a renamed repository; the next read learns its name.
        if status >= 500 or status in (307, 408):
            failed = ServerError if status >= 500 else UnavailableError
            raise failed(f"GitHub answered {status} to {method} {path}")
        raise (NotFoundError if status in (404, 410) else RefusedError)(status, message)

    def _exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        body: Json | None,
        condition: Mapping[str, str],
    ) -> tuple[int, Json, str]:
        try:
            status, headers, text = self._requester().requestJson(
                method, path, parameters=dict(query), headers=dict(condition), input=body
            )
        except requests.RequestException as error:
            REQUESTS.labels(method, "none").inc()
            host = urlsplit(self.base_url).netloc
            raise UnavailableError(f"cannot reach {host} ({type(error).__name__})") from error
        except (RuntimeError, AssertionError) as error:
            # PyGithub's way of refusing to take the token to another host.
            raise UnavailableError(f"{self.base_url} points to another address") from error
        REQUESTS.labels(method, status).inc()
        return status, headers, text

    def _parsed(self, text: str) -> Any:
        try:
            return json.loads(text) if text else None
        except ValueError:
            raise UnavailableError(f"{self.base_url} did not answer with JSON") from None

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


def _message_in(text: str) -> str:
    with suppress(ValueError, AttributeError):
        return str(json.loads(text).get("message", ""))
    return ""


def _may_gain_a_page(data: Any, headers: Json) -> bool:
    """A full last page stays the same when the list grows, and so would the links that we kept."""
    is_full = isinstance(data, list) and len(data) in PAGE_SIZES
    return is_full and 'rel="next"' not in headers.get("link", "")
