"""The authors who have muted drci on all of their pull requests."""

from drci.store import tables
from drci.store.rows import Rows


class MutedAuthors(Rows):
    table = tables.muted_authors

    def __contains__(self, login: str) -> bool:
        return bool(self._database.values(self._select(self._c.login, login=login.lower())))

    def set_muted(self, login: str, muted: bool) -> None:
        login = login.lower()
        self._database.write(self._insert({"login": login}) if muted else self._delete(login=login))
