"""Requests to a CI system's own API, with its token."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import requests

from drci.github.api import TIMEOUT_SECONDS, retry_briefly
from drci.github.errors import NotFoundError, RefusedError, ShadowError, UnavailableError


class Client:
    """Every request goes to the configured host, and speaks JSON. Only reads are retried."""

    def __init__(self, url: str, headers: Mapping[str, str], *, shadow: bool) -> None:
        self._url, self._headers, self._shadow = url, headers, shadow

    @retry_briefly
    def get(self, path: str) -> Any:
        return self._send("GET", path, None)

    def write(self, method: str, path: str, body: object) -> Any:
        if self._shadow:
            raise ShadowError(method, path)
        return self._send(method, path, body)

    def _send(self, method: str, path: str, body: object) -> Any:
        host = urlsplit(self._url).netloc
        try:
            # requests would carry the token's header through a redirect, to any host.
            answer = requests.request(
                method,
                self._url + path,
                json=body,
                headers={**self._headers, "Accept": "application/json"},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
            if (status := answer.status_code) < 300:
                return answer.json() if answer.content else None
        except requests.RequestException as error:
            raise UnavailableError(f"cannot reach {host} ({type(error).__name__})") from None
        if status >= 500 or status == 429:
            raise UnavailableError(f"{host} answered {status}")
        raise (NotFoundError if status == 404 else RefusedError)(status, f"{host} refused")
