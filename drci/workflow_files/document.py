"""YAML as GitHub reads it: version 1.2, with anchors, and within limits."""

import re
from collections.abc import Iterator
from typing import TypeAlias

import yaml

MAX_BYTES = 512 * 1024
MAX_DEPTH = 40
# These two count an alias as all that it stands for.
MAX_VALUES = 50_000
MAX_CHARACTERS = 2 * MAX_BYTES

Value: TypeAlias = "str | float | bool | list[Value] | dict[str, Value] | None"
Table: TypeAlias = dict[str, Value]

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NUMBER = re.compile(r"[-+]?([0-9]{1,20}(\.[0-9]{0,20})?|\.[0-9]{1,20})([eE][-+]?[0-9]{1,2})?")
_WORDS: Table = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class Invalid(Exception):
    """GitHub would not run this file, or it is beyond a limit."""


def load(content: bytes) -> Value:
    try:
        builder = _Builder(yaml.parse(content, _PARSER))
        return builder.document()
    except (yaml.YAMLError, UnicodeError) as error:
        raise Invalid from error


def table(value: Value) -> Table:
    return value if isinstance(value, dict) else {}


def items(value: Value) -> list[Value]:
    """Most lists of one item may be written as that item."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def text(value: Value) -> str:
    """A scalar as GitHub prints it: `3.10` is a number, and so "3.1"."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15G}"
    return value if isinstance(value, str) else ""


def scalars(value: Value) -> Iterator[str]:
    """The text of every scalar in a value, without keys."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from scalars(inner)
    elif shown := text(value):
        yield shown


class _Builder:
    """PyYAML's own builders read `on` as true, and limit neither depth nor aliases."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str, Value] = {}
        self._values = self._characters = 0

    def document(self) -> Value:
        next(self._events)
        if not isinstance(next(self._events), yaml.DocumentStartEvent):
            raise Invalid
        value = self._value(next(self._events), 0)
        next(self._events)
        if not isinstance(next(self._events), yaml.StreamEndEvent):
            raise Invalid
        return value

    def _value(self, event: yaml.Event, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor is None or event.anchor not in self._anchors:
                raise Invalid
            return self._copy(self._anchors[event.anchor], depth)
        value: Value
        if isinstance(event, yaml.ScalarEvent):
            self._count(depth, event.value)
            value = _plain(event.value) if event.implicit[0] else event.value
        else:
            self._count(depth, "")
            value = self._collection(event, depth)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _collection(self, start: yaml.Event, depth: int) -> Value:
        inner = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            inner.append(self._value(event, depth + 1))
        if isinstance(start, yaml.SequenceStartEvent):
            return inner
        pairs = dict(zip(map(text, inner[::2]), inner[1::2], strict=True))
        if 2 * len(pairs) != len(inner) or "<<" in pairs:
            raise Invalid
        return pairs

    def _copy(self, value: Value, depth: int) -> Value:
        self._count(depth, "".join(value) if isinstance(value, dict) else text(value))
        if isinstance(value, dict):
            return {key: self._copy(inner, depth + 1) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._copy(inner, depth + 1) for inner in value]
        return value

    def _count(self, depth: int, characters: str) -> None:
        self._values += 1
        self._characters += len(characters)
        if depth > MAX_DEPTH or self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise Invalid


def _plain(written: str) -> Value:
    return float(written) if _NUMBER.fullmatch(written) else _WORDS.get(written, written)
