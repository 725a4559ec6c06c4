"""Small typed values by key: answers from GitHub worth keeping, and what we have written there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar

import sqlalchemy as sa

from drci.model import Pull
from drci.store import tables
from drci.store.rows import Rows, decode, encode, lookup

T = TypeVar("T")
KEYS_PER_UPDATE = 500
FRESH = lookup(tables.notes, "data", "repo_id", "key").where(
    tables.notes.c.at > sa.bindparam("since")
)


@dataclass(frozen=True)
class Note(Generic[T]):
    """A kind of note. Its name and type are part of the stored format."""

    name: str
    kind: type[T]

    def key(self, subject: object) -> str:
        return f"{self.name}:{subject}"


@dataclass(frozen=True)
class Record(Note[T]):
    """A note that nothing else can tell us again. It lasts for the retention period."""

    subject_of: Callable[[Pull], object] | None = None
    """Given for a record of a pull request, which then lasts for as long as that is open."""


@dataclass(frozen=True)
class Cache(Note[T]):
    """A note that may be lost, at the cost of a request or of a look that comes early."""

    lasts: timedelta | None = None


class Notes(Rows):
    table = tables.notes

    def get(self, note: Note[T], subject: object = "") -> T | None:
        if not (isinstance(note, Cache) and note.lasts):
            return self._first(note.kind, key=note.key(subject))
        where = {"repo_id": self._repo_id, "key": note.key(subject)}
        found = self._database.values(FRESH, since=self._now() - note.lasts, **where)
        return decode(note.kind, found[0]) if found else None

    def all(self, note: Note[T]) -> dict[str, T]:
        """Those of this kind that have not expired, by subject, newest first."""
        prefix = note.key("")
        query = self._select(self._c.key, self._c.data).where(self._c.key.startswith(prefix))
        if isinstance(note, Cache) and note.lasts:
            query = query.where(self._c.at > self._now() - note.lasts)
        rows = self._database.rows(query.order_by(self._c.at.desc()))
        return {key.removeprefix(prefix): decode(note.kind, data) for key, data in rows}

    def put(self, note: Note[T], subject: object, value: T) -> None:
        values = {"at": self._now(), "data": encode(value, note.kind)}
        self._database.write(self._insert({"key": note.key(subject), **values}, values))

    def swap(self, note: Record[T], subject: object, old: T | None, new: T) -> bool:
        """Of several tasks that have read `old`, only one succeeds."""
        text = next(iter(self._values("data", key=note.key(subject))), "")
        if (decode(note.kind, text) if text else None) != old:
            return False
        values = {"at": self._now(), "data": encode(new, note.kind)}
        row = {"key": note.key(subject), **values}
        self._database.write(self._insert(row, values, self._c.data == text))
        return self.get(note, subject) == new

    def renew(self, keys: Sequence[str]) -> None:
        """Makes retention count from now."""
        for start in range(0, len(keys), KEYS_PER_UPDATE):
            wanted = self._c.key.in_(keys[start : start + KEYS_PER_UPDATE])
            self._database.write(self._update().where(wanted).values(at=self._now()))

    def drop(self, note: Note[T], subject: object = "") -> None:
        self._database.write(self._delete(key=note.key(subject)))

    def remember(self, note: Note[T], subject: object, fetch: Callable[[], T]) -> T:
        value = self.get(note, subject)
        if value is None:
            value = fetch()
            self.put(note, subject, value)
        return value
