"""Access for a long task that somebody watches, which waits where the service would come back."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from github import Auth

from drci.github.api import Api, Json
from drci.github.errors import UnavailableError


class PatientApi(Api):
    """Waits out the rate limit, and counts its requests."""

    def __init__(self, base_url: str, token: str, on_wait: Callable[[float], None]) -> None:
        super().__init__(base_url, Auth.Token(token))
        self._on_wait = on_wait
        self.requests = 0
        self.answered_at = datetime.now(UTC)
        """When GitHub last answered, by its own clock."""

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        body: Json | None,
        condition: Mapping[str, str],
    ) -> tuple[int, Json, str]:
        while True:
            self.requests += 1
            try:
                status, headers, text = super()._send(method, path, query, body, condition)
            except UnavailableError as error:
                if not error.retry_after:
                    raise
                self._on_wait(error.retry_after)
                time.sleep(error.retry_after)
                continue
            with suppress(ValueError):
                self.answered_at = parsedate_to_datetime(headers.get("date", ""))
            return status, headers, text
