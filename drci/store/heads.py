"""The commits that have been pull requests' heads, and which of them are approved."""

from collections.abc import Collection
from datetime import datetime

from drci.store import tables
from drci.store.rows import Rows


class Heads(Rows):
    table = tables.heads

    def record(self, pull: int, sha: str, at: datetime) -> None:
        """Notes that the commit became the head. One that is pushed back starts anew."""
        values = {"pull": pull, "sha": sha, "at": at}
        self._database.write(self._insert(values, ["at"], self._c.at < at))

    def of(self, pull: int) -> dict[str, datetime]:
        """When each commit last became the head, oldest first."""
        query = self._select(self._c.sha, self._c.at, pull=pull).order_by(self._c.at)
        return {row.sha: row.at for row in self._database.rows(query)}

    def pulls_with(self, sha: str) -> list[int]:
        return self._values("pull", sha=sha)

    def among(self, shas: Collection[str]) -> set[str]:
        """Those of these commits that are or were a pull request's head."""
        return set(self._database.values(self._select(self._c.sha).where(self._c.sha.in_(shas))))

    def approve(self, pull: int, sha: str) -> None:
        self._database.write(self._update(pull=pull, sha=sha).values(approved=True))

    def is_approved(self, pull: int, sha: str) -> bool:
        return any(self._database.values(self._select(self._c.approved, pull=pull, sha=sha)))
