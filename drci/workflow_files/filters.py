"""GitHub's patterns for branches and paths."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

import re2

from drci.workflow_files.document import Table, items, text

MAX_CHARACTERS = 20_000

_TOKEN = re.compile(r"(?<![^/])\*\*/|\*\*|\\.|\[(?:[a-zA-Z0-9](?:-[a-zA-Z0-9])?){1,62}\]|.", re.S)
_STARS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


@dataclass(frozen=True)
class Filter:
    patterns: tuple[str, ...]
    ignores: bool
    """What its patterns match is left out."""

    def admits_any(self, names: Iterable[str]) -> bool | None:
        """None when it is unclear what GitHub makes of the patterns."""
        rules = _compiled(self.patterns)
        if rules is None:
            return None
        return any(_matches(rules, name) != self.ignores for name in names)


def filter_in(settings: Table, key: str) -> Filter | None:
    """The filter `key` or `key-ignore` of one trigger."""
    wanted, ignored = settings.get(key), settings.get(f"{key}-ignore")
    if wanted is None and ignored is None:
        return None
    if wanted is not None and ignored is not None:
        return Filter((), ignores=False)
    return Filter(tuple(map(text, items(wanted or ignored))), ignores=wanted is None)


def _matches(rules: list[tuple[bool, Any]], name: str) -> bool:
    encoded = name.encode(errors="replace")
    return next((positive for positive, rule in reversed(rules) if rule.fullmatch(encoded)), False)


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> list[tuple[bool, Any]] | None:
    """One expression for each run of positive or of negative patterns."""
    if not any(map(_is_positive, patterns)) or sum(map(len, patterns)) > MAX_CHARACTERS:
        return None
    options = re2.Options()
    options.dot_nl, options.log_errors = True, False
    try:
        return [
            (positive, re2.compile("|".join(map(_translated, run)).encode(), options))
            for positive, run in groupby(patterns, _is_positive)
        ]
    except (ValueError, re2.error):
        return None


def _is_positive(pattern: str) -> bool:
    return not pattern.startswith("!")


def _translated(pattern: str) -> str:
    if not pattern or "${{" in pattern:
        raise ValueError(pattern)
    parts, can_repeat = [], False
    for token in _TOKEN.findall(pattern.removeprefix("!")):
        repeats = token in ("?", "+")
        if token == "[" or (repeats and not can_repeat):
            raise ValueError(pattern)
        if repeats or token.startswith("["):
            parts.append(token)
        else:
            parts.append(_STARS.get(token) or f"\\x{{{ord(token[-1]):x}}}")
        can_repeat = not repeats and token not in _STARS
    return "".join(parts)
