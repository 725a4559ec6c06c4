"""The GPU time that drci has spent."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from drci.store import tables
from drci.store.rows import Rows


class Spending(Rows):
    table = tables.spending

    def add(self, key: str, pull: int, gpu_minutes: float) -> None:
        """A key counts once."""
        values = {"key": key, "pull": pull, "gpu_minutes": gpu_minutes, "at": self._now()}
        self._database.write(self._insert(values))

    def settle(self, key: str, gpu_minutes: float) -> None:
        """Replaces the estimate. A key that was never charged stays free."""
        self._database.write(self._update(key=key).values(gpu_minutes=gpu_minutes))

    def refund(self, key: str) -> None:
        self._database.write(self._delete(key=key))

    def on_pull(self, pull: int) -> float:
        return self._total(self._c.pull == pull)

    def since(self, start: datetime) -> float:
        return self._total(self._c.at > start)

    def _total(self, condition: sa.ColumnElement[Any]) -> float:
        query = self._select(sa.func.sum(self._c.gpu_minutes)).where(condition)
        return float(self._database.values(query)[0] or 0)
