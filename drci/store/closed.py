"""Pull requests that have closed."""

from datetime import datetime

from drci.model import Pull
from drci.store import tables
from drci.store.rows import Rows


class ClosedPulls(Rows):
    table = tables.pulls

    def newest(self, since: datetime, limit: int) -> list[Pull]:
        """Those that were last saved after that moment, the highest number first."""
        query = self._select(open=False).where(self._c.number > 0, self._c.at > since)
        return self._load(Pull, query.order_by(self._c.number.desc()).limit(limit))
