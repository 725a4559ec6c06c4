"""What the pages ask about many jobs at once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from drci.model import CELL_KEY, Category, Job, Status
from drci.store import tables
from drci.store.rows import Rows, decode
from drci.verdict.executions import age, pass_among, without_namesakes

FAILED, PASSED = Status.FAILED.value, Status.PASSED.value
FINISHED = (FAILED, PASSED)
RESULTS_SEARCHED, NEWEST_COMMITS = 2000, 5
FAILURES_SEARCHED, NAMESAKES_SEARCHED = 100_000, 10_000


class Entry(NamedTuple):
    """What is known of a job without opening it."""

    key: str
    name: str
    sha: str
    branch: str | None
    status: str
    at: datetime


@dataclass(frozen=True)
class Failed:
    """A failed job, and what else happened to its code."""

    job: Job
    at: datetime
    pull: int | None
    passed_too: bool
    """The job passed on identical code, before or after."""
    retry_passed: bool | None
    """The result of its next execution on identical code, if there was one."""

    @property
    def category(self) -> Category:
        return self.job.failures[0].category if self.job.failures else Category.UNKNOWN


class History(Rows):
    table = tables.jobs

    def start_of_newest_failed(self, since: datetime, most: int) -> datetime:
        """`since`, or the later moment after which no more than `most` jobs have failed."""
        times = self._select(self._c.at, status=FAILED).where(self._c.at > since)
        beyond = self._database.values(times.order_by(self._c.at.desc()).offset(most).limit(1))
        return beyond[0] if beyond else since

    def failed(self, since: datetime) -> list[Failed]:
        return self._failed(self._c.status == FAILED, self._c.at > since)

    def with_signature(self, signature: str, limit: int) -> list[Failed]:
        seen = tables.signatures.c
        newest = self._sightings(seen.job_key, signature).order_by(seen.at.desc()).limit(limit)
        return self._failed(self._c.key.in_(self._database.values(newest)))

    def times_seen(self, signature: str) -> list[datetime]:
        """Oldest first."""
        at = tables.signatures.c.at
        return self._database.values(self._sightings(at, signature).order_by(at))

    def passed_after_retrying_tests(self, since: datetime, among: int) -> list[Job]:
        """No index has these, so only the newest `among` passed jobs are searched."""
        passed = self._select(status=PASSED).where(self._c.at > since)
        data = passed.order_by(self._c.at.desc()).limit(among).subquery().c.data
        return self._load(Job, sa.select(data).where(data.contains('"flaky_tests":')))

    def count_finished(self, since: datetime) -> int:
        return self._count(self._c.status.in_(FINISHED), self._c.at > since)

    def count_commits(self, names: Collection[str], since: datetime) -> int:
        """Those on which one of these jobs passed or failed."""
        # With the status among the conditions, SQLite might walk all jobs that have it.
        tested = sa.case((self._c.status.in_(FINISHED), self._c.sha))
        count = self._select(sa.func.count(tested.distinct()))
        query = count.where(self._c.name.in_(names), self._c.at > since)
        return int(self._database.values(query)[0])

    def failed_outside_pulls(self, branch: str) -> list[Entry]:
        """The branch's failed jobs, and those that name no branch, such as plain statuses."""
        return self._entries(branch, FAILURES_SEARCHED, FAILURES_SEARCHED, status=FAILED)

    def named_outside_pulls(self, branch: str, name: str, limit: int) -> list[Entry]:
        """The newest jobs of this name on the branch, or on none."""
        return self._entries(branch, NAMESAKES_SEARCHED, limit, name=name)

    def newest_named(self, name: str, limit: int) -> list[Job]:
        return self._load(Job, self._select(name=name).order_by(self._c.at.desc()).limit(limit))

    def _entries(self, branch: str, among: int, limit: int, **equal: object) -> list[Entry]:
        """No index has the branch, so only the newest `among` jobs are searched."""
        job = self._c
        times = self._select(job.at, **equal).order_by(job.at.desc())
        oldest = self._database.values(times.offset(among).limit(1))
        query = self._select(*(job[name] for name in Entry._fields), **equal).where(
            (job.branch == branch) | (job.branch.is_(None) & job.pull.is_(None)),
            *(job.at >= moment for moment in oldest),
        )
        rows = self._database.rows(query.order_by(job.at.desc()).limit(limit))
        return [Entry(*row) for row in rows]

    def newest_commits(self, branch: str) -> list[str]:
        """The few commits of the branch that CI has tested last, newest first."""
        own = (row for row in self._newest_results() if row.branch == branch)
        # drci runs cells on old commits too.
        rows = sorted((row for row in own if not row.key.startswith(CELL_KEY)), reverse=True)
        return list(dict.fromkeys(row.sha for row in rows))[:NEWEST_COMMITS]

    def newest_names(self) -> tuple[str, ...]:
        """Those of the jobs that have had a result last."""
        return tuple(sorted({row.name for row in self._newest_results()}))

    def _newest_results(self) -> list[sa.Row[*tuple[Any, ...]]]:
        columns = self._c.at, self._c.sha, self._c.branch, self._c.name, self._c.key
        newest = (
            self._select(*columns, status=each).order_by(self._c.at.desc()) for each in FINISHED
        )
        return [
            row for query in newest for row in self._database.rows(query.limit(RESULTS_SEARCHED))
        ]

    def _count(self, *conditions: sa.ColumnElement[bool]) -> int:
        return int(self._database.values(self._select(sa.func.count()).where(*conditions))[0])

    def _sightings(self, column: sa.Column[object], signature: str) -> sa.Select[object]:
        return sa.select(column).filter_by(repo_id=self._repo_id, signature=signature)

    def _failed(self, *conditions: sa.ColumnElement[bool]) -> list[Failed]:
        """Newest first."""
        job, other, head = self._c, self.table.alias().c, tables.heads.c
        twins = self._select(job.key, other.data).where(
            *conditions,
            *(other[column] == job[column] for column in ("repo_id", "code", "name")),
            other.key != job.key,
            job.code != "",
        )
        on_same_code, read = defaultdict(list), cache(partial(decode, Job))
        for key, data in self._database.rows(twins):
            on_same_code[key].append(data)

        def failed(data: str, at: datetime, pull: int | None) -> Failed:
            job = decode(Job, data)
            others = _other_executions(job, map(read, on_same_code[job.key]))
            retry = next((each for each in others if age(each) > age(job)), None)
            return Failed(
                job,
                at,
                pull=job.pull or pull,
                passed_too=pass_among(others, job) is not None,
                retry_passed=retry.status is Status.PASSED if retry else None,
            )

        # Without the sum, SQLite finds the least `pull` by walking all heads in that order.
        pull = sa.select(sa.func.min(head.pull + 0)).where(
            head.repo_id == job.repo_id, head.sha == job.sha
        )
        query = self._select(job.data, job.at, pull.scalar_subquery()).where(*conditions)
        found = (failed(*row) for row in self._database.rows(query))
        return sorted(found, key=lambda each: each.at, reverse=True)


def _other_executions(job: Job, on_same_code: Iterable[Job]) -> list[Job]:
    """Oldest first: the results of its other attempts."""
    results = (each for each in on_same_code if each.status in FINISHED and not each.experiment)
    slot = job.run_id, job.attempt
    others = (
        each
        for each in without_namesakes([job, *results])
        if each is not job and not (job.run_id and (each.run_id, each.attempt) == slot)
    )
    return sorted(others, key=age)
