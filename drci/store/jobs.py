"""Jobs, and the index of their signatures. Every query is bounded and uses an index."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from drci.diagnosis import SIGNATURE_VERSION
from drci.model import BISECT_CODE, Job, Status
from drci.store import tables
from drci.store.database import Transaction
from drci.store.rows import Rows, decode, encode, lookup

SIGHTINGS_PER_SIGNATURE = 50
MOST_RUNS_COUNTED = 500
BY_KEYS = lookup(tables.jobs, "data", "repo_id").where(
    tables.jobs.c.key.in_(sa.bindparam("keys", expanding=True))
)
NEWEST_OF_NAME = (
    lookup(tables.jobs, "key", "repo_id", "name")
    .add_columns(tables.jobs.c.status)
    .order_by(tables.jobs.c.at.desc())
    .limit(MOST_RUNS_COUNTED)
)


class Jobs(Rows):
    table = tables.jobs

    def add(self, job: Job) -> Job:
        """Stores the job unless its key is taken, and returns what is stored."""
        if stored := self.get(job.key):
            return stored
        return job if self._store(job, overwrite=False) else self.get(job.key) or job

    def save(self, job: Job, *, only_if: Status | None = None) -> bool:
        """Stores the job, unless the stored one has left the status `only_if`."""
        return self._store(job, overwrite=True, only_if=only_if)

    def exchange(self, old_keys: Collection[str], new: Collection[Job]) -> list[Job]:
        """Removes and adds in one step, so that no reader finds a job missing. Returns as `add`."""
        by_key = {job.key: job for job in new}
        # Writers that go in one order cannot deadlock.
        if keys := sorted({*old_keys, *by_key}):
            with self._database.transaction() as transaction:
                for key in keys:
                    if key in old_keys:
                        transaction.execute(self._delete(key=key))
                    if key in by_key:
                        self._write(transaction, by_key[key], overwrite=key in old_keys)
        return self.get_all(by_key)

    def get(self, key: str) -> Job | None:
        return self._first(Job, key=key)

    def on(self, sha: str) -> list[Job]:
        return self._all(Job, sha=sha)

    def failed_on(self, sha: str) -> list[Job]:
        # The status is filtered here, or SQLite might walk all jobs that have it.
        index = self._database.rows(self._select(self._c.key, self._c.status, sha=sha))
        return self.get_all([key for key, status in index if status == Status.FAILED])

    def running(self) -> list[Job]:
        return self._load(Job, self._select(status=Status.RUNNING.value))

    def on_branch(self, branch: str, shas: Collection[str], names: Collection[str]) -> list[Job]:
        # Filtering by name here would tempt SQLite to walk the name's whole history.
        index = self._select(self._c.key, self._c.name, branch=branch).where(self._c.sha.in_(shas))
        keys = [key for key, name in self._database.rows(index) if name in names]
        return [job for job in self.get_all(keys) if not job.experiment]

    def on_commits(
        self,
        shas: Collection[str],
        names: Collection[str] | None = None,
        status: Status | None = None,
    ) -> list[Job]:
        """Whatever their branch."""
        # Only the commit is in the query, for the same reason as in `on_branch`.
        index = self._select(self._c.key, self._c.name, self._c.status).where(self._c.sha.in_(shas))
        keys = [
            key
            for key, name, its_status in self._database.rows(index)
            if (names is None or name in names) and status in (None, its_status)
        ]
        return self.get_all(keys)

    def durations(self, name: str, limit: int) -> list[float]:
        """How many seconds the job's newest passes took, newest first."""
        # The status is filtered here, or SQLite might walk all jobs that have it.
        index = self._database.rows(NEWEST_OF_NAME, repo_id=self._repo_id, name=name)
        passes = self.get_all([key for key, status in index if status == Status.PASSED][:limit])
        spans = [(j.finished_at, j.started_at) for j in passes if j.started_at and j.finished_at]
        return [(end - start).total_seconds() for end, start in sorted(spans, reverse=True)]

    def sightings(self, signatures: Collection[str], since: datetime) -> list[Job]:
        """The newest jobs with these signatures, and the other executions of their code."""
        seen = tables.signatures.c
        keys: set[str] = set()
        for signature in signatures:
            query = sa.select(seen.job_key).order_by(seen.at.desc()).limit(SIGHTINGS_PER_SIGNATURE)
            conditions = seen.repo_id == self._repo_id, seen.signature == signature, seen.at > since
            keys.update(self._database.values(query.where(*conditions)))
        jobs = self.get_all(keys)
        executions = {(job.code, job.name) for job in jobs}
        index = self._select(self._c.key, self._c.code, self._c.name)
        same_code = self._database.rows(index.where(self._c.code.in_({job.code for job in jobs})))
        others = {key for key, code, name in same_code if (code, name) in executions}
        return jobs + self.get_all(others - keys)

    def executions_of(self, job: Job) -> list[Job]:
        """Those of the same name on identical code."""
        return self._all(Job, code=job.code, name=job.name)

    def run_times(self, name: str, since: datetime, except_on: Collection[str]) -> list[datetime]:
        """When the job first passed or failed on each code, leaving out these commits."""
        # The status is filtered here, or SQLite might walk all jobs that have it.
        recent = self._select(self._c.at, self._c.code, self._c.sha, self._c.status, name=name)
        recent = recent.where(~self._c.code.startswith(BISECT_CODE))
        newest_first = recent.where(self._c.at > since).order_by(self._c.at.desc())
        first_results = {
            code: at
            for at, code, sha, status in self._database.rows(newest_first.limit(MOST_RUNS_COUNTED))
            if status in (Status.PASSED, Status.FAILED) and sha not in except_on
        }
        return list(first_results.values())

    def failed_since(self, name: str, since: datetime) -> list[Job]:
        """The job's newest failures come first."""
        # The status is filtered here, or SQLite might walk all jobs that have it.
        recent = self._select(self._c.key, self._c.status, name=name).where(self._c.at > since)
        index = self._database.rows(recent.order_by(self._c.at.desc()).limit(MOST_RUNS_COUNTED))
        keys = [key for key, status in index if status == Status.FAILED]
        return sorted(self.get_all(keys), key=lambda job: keys.index(job.key))

    def with_old_signatures(self, limit: int) -> list[Job]:
        seen = tables.signatures.c
        old = sa.select(seen.job_key).where(
            seen.repo_id == self._repo_id, seen.version < SIGNATURE_VERSION
        )
        return self.get_all(set(self._database.values(old.limit(limit))))

    def get_all(self, keys: Collection[str]) -> list[Job]:
        ordered = sorted(keys)
        batches = (ordered[start : start + 500] for start in range(0, len(ordered), 500))
        found = (self._database.values(BY_KEYS, repo_id=self._repo_id, keys=b) for b in batches)
        return [decode(Job, text) for texts in found for text in texts]

    def _store(self, job: Job, overwrite: bool, only_if: Status | None = None) -> bool:
        with self._database.transaction() as transaction:
            return self._write(transaction, job, overwrite, only_if)

    def _write(
        self, transaction: Transaction, job: Job, overwrite: bool, only_if: Status | None = None
    ) -> bool:
        at = job.finished_at or self._now()
        values = {name: getattr(job, name) for name in ("key", "name", "sha", "code", "branch")}
        values |= {"pull": job.pull, "status": job.status.value, "at": at, "data": encode(job)}
        condition = self._c.status == only_if.value if only_if else None
        statement = self._database.upsert(self.table, tuple(values) if overwrite else (), condition)
        row = {"repo_id": self._repo_id, **values}
        own = {"repo_id": self._repo_id, "job_key": job.key}
        signatures = [
            {**own, "signature": signature, "version": SIGNATURE_VERSION, "at": at}
            for signature in {failure.signature for failure in job.failures}
        ]
        options = {"preserve_rowcount": True}
        if not transaction.execute(statement, row, execution_options=options).rowcount:
            return False
        if overwrite:
            transaction.execute(tables.signatures.delete().filter_by(**own))
        if signatures:
            transaction.execute(tables.signatures.insert(), signatures)
        return True
