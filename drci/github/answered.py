"""Access whose reads are answered in this process, and not by GitHub."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from github import Auth

from drci.github.api import Api, Json
from drci.github.errors import ShadowError


class Source(Protocol):
    def answer(self, path: str, query: Mapping[str, Any]) -> Any:
        """A list is given whole, as one page."""

    def save(self, path: str, file: Path, limit: int) -> bool: ...


class AnsweredApi(Api):
    def __init__(self, source: Source) -> None:
        super().__init__("", Auth.Token("none"))
        self._source = source

    def save(self, path: str, file: Path, limit: int) -> bool:
        return self._source.save(path, file, limit)

    def write(self, method: str, path: str, body: Json | None = None) -> Any:
        raise ShadowError(method, path)

    def _read(self, path: str, query: Mapping[str, object]) -> tuple[Json, Any]:
        return {}, self._source.answer(path, query)
