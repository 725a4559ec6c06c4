"""Reads the TOML files in rules/, which hold rules, shapes and phrases."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from drci.diagnosis.cache import cached

RULES_FOLDER = Path(__file__).with_name("rules")


def tables(kind: str) -> list[dict[str, Any]]:
    """Every `[[kind]]` table, in the order of the files' names."""
    return [table for document in _documents() for table in document.get(kind, ())]


@cache
def _documents() -> list[dict[str, Any]]:
    sources = [path.read_bytes() for path in sorted(RULES_FOLDER.glob("*.toml"))]
    return list(json.loads(cached("tables", sources, lambda: _as_json(sources))))


def _as_json(sources: list[bytes]) -> bytes:
    # Importing and running tomllib would add a quarter to the time that a small log needs.
    import tomllib

    return json.dumps([tomllib.loads(source.decode()) for source in sources]).encode()
