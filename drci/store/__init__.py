"""Everything that drci remembers. The only importer of SQLAlchemy."""

from collections.abc import Callable
from datetime import datetime

import sqlalchemy as sa

from drci.model import Repo
from drci.store import tables
from drci.store.database import Database, Transaction
from drci.store.heads import Heads
from drci.store.history import History
from drci.store.inbox import Inbox
from drci.store.intake import Intake
from drci.store.jobs import Jobs
from drci.store.logs import Logs
from drci.store.muted_authors import MutedAuthors
from drci.store.notes import Notes
from drci.store.pulls import Pulls
from drci.store.reruns import Reruns
from drci.store.rows import Clock, decode, encode, lookup
from drci.store.runs import Runs
from drci.store.spending import Spending
from drci.store.tokens import Tokens
from drci.store.waivers import Waivers
from drci.store.writes import Writes

ROWS_PER_DELETE = 1000
# In place of a repository's id, for what belongs to none.
APP_WIDE = 0


class RepoStore:
    """One repository's data."""

    def __init__(self, database: Database, repo_id: int, clock: Clock) -> None:
        where = database, repo_id, clock
        self.pulls = Pulls(*where)
        self.heads = Heads(*where)
        self.muted_authors = MutedAuthors(*where)
        self.runs = Runs(*where)
        self.jobs = Jobs(*where)
        self.history = History(*where)
        self.logs = Logs(*where)
        self.reruns = Reruns(*where)
        self.spending = Spending(*where)
        self.waivers = Waivers(*where)
        self.tokens = Tokens(*where)
        self.notes = Notes(*where)


class Store:
    def __init__(self, url: str, clock: Clock) -> None:
        self.database = Database(url)
        self.database.migrate()
        self.writes = Writes(self.database, clock)
        self._now = clock
        self.inbox = Inbox(self.database)
        self._intake = Intake(self.database, clock)

    def of(self, repo_id: int) -> RepoStore:
        return RepoStore(self.database, repo_id, self._now)

    def repos(self) -> list[Repo]:
        return [decode(Repo, text) for text in self.database.values(sa.select(tables.repos.c.data))]

    def repo(self, repo_id: int) -> Repo | None:
        found = self.database.values(lookup(tables.repos, "data", "repo_id"), repo_id=repo_id)
        return decode(Repo, found[0]) if found else None

    def save_repo(self, repo: Repo) -> None:
        insert = self.database.insert(tables.repos).values(repo_id=repo.id, data=encode(repo))
        changes = {"data": insert.excluded.data}
        self.database.write(insert.on_conflict_do_update(index_elements=["repo_id"], set_=changes))

    def erase_repo(self, repo_id: int) -> None:
        # Its own row goes last, so that an interrupted erasure is found and finished.
        for table in sorted(tables.metadata.sorted_tables, key=lambda t: t is tables.repos):
            if "repo_id" in table.c:
                self._delete(table, table.c.repo_id == repo_id)

    def purge(self, before: datetime) -> None:
        """Deletes old data, except open pull requests and what belongs to their heads."""
        pulls = tables.pulls.c
        in_use: dict[sa.Table, sa.ColumnElement[bool]] = {
            table: sa.exists().where(
                pulls.repo_id == table.c.repo_id, pulls.head_sha == table.c.sha, pulls.open
            )
            for table in (tables.heads, tables.runs, tables.jobs)
        }
        in_use |= {tables.pulls: pulls.open, tables.workers: sa.true()}
        for table in tables.metadata.sorted_tables:
            if "at" in table.c:
                self._delete(table, (table.c.at < before) & ~in_use.get(table, sa.false()))

    def erase_leftovers(self) -> None:
        """Deletes what tasks that were under way stored after their repository was erased."""
        installed = sa.select(tables.repos.c.repo_id)
        for table in tables.metadata.sorted_tables:
            if "repo_id" in table.c and table is not tables.repos:
                owner = table.c.repo_id
                self._delete(table, owner.not_in(installed) & (owner != APP_WIDE))

    def accept_delivery(self, delivery_id: str, enqueue: Callable[[Transaction], object]) -> bool:
        """Records a webhook and enqueues its work, both or neither. False for a repeat."""
        return self._intake.accept(delivery_id, enqueue)

    def has_delivery(self, delivery_id: str) -> bool:
        return bool(self.database.rows(sa.select(tables.deliveries).filter_by(id=delivery_id)))

    def _delete(self, table: sa.Table, condition: sa.ColumnElement[bool]) -> None:
        """Finds rows without the write lock and deletes them in batches: webhooks need it too."""
        find = sa.select(*table.primary_key).where(condition).limit(ROWS_PER_DELETE)
        by_key = table.delete().where(*(key == sa.bindparam(key.name) for key in table.primary_key))
        while batch := self.database.rows(find):
            with self.database.transaction() as transaction:
                transaction.execute(by_key, [row._asdict() for row in batch])
