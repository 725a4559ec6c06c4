"""A repository's failures and flakes in a period, as its page and its alerts both count them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from drci.bot.evidence.kept import kept_setup
from drci.bot.notes import MERGE_GROUP
from drci.history.breakages import with_own_role
from drci.history.overview import Flake, flakiest
from drci.model import Job, Role
from drci.store import RepoStore
from drci.store.history import Failed
from drci.verdict.setup import Setup

MOST_FAILED_JOBS, PASSED_JOBS_SEARCHED = 5000, 50_000


@dataclass(frozen=True)
class Period:
    since: datetime
    """Later than was asked for, if too many jobs have failed."""
    finished: int
    failed: Sequence[Failed]
    flakes: Sequence[Flake]


def period_of(data: RepoStore, branch: str, asked_since: datetime) -> Period:
    """It asks GitHub nothing. The runs of `/drci compare` and `/drci bisect` are left out."""

    @cache
    def queued_pull(sha: str) -> int | None:
        entry = data.notes.get(MERGE_GROUP, sha)
        return entry.pull if entry else None

    def pull_of(job: Job, known: int | None) -> int | None:
        return known or (None if job.branch else queued_pull(job.sha))

    since = data.history.start_of_newest_failed(asked_since, MOST_FAILED_JOBS)
    all_failed = data.history.failed(since)
    failed = [replace(f, pull=pull_of(f.job, f.pull)) for f in all_failed if not f.job.experiment]
    retried = data.history.passed_after_retrying_tests(since, PASSED_JOBS_SEARCHED)
    passed = (replace(job, pull=pull_of(job, job.pull)) for job in retried if not job.experiment)
    setup = kept_setup(data, branch)
    repeated = (each for each in failed if each.passed_too or each.job.flaky_tests)
    flakes = flakiest((each for each in repeated if _does_tests(data, each.job, setup)), passed)
    finished = data.history.count_finished(since) - (len(all_failed) - len(failed))
    return Period(since, finished, failed, flakes)


def _does_tests(data: RepoStore, job: Job, setup: Setup) -> bool:
    """A gate passes with the jobs that it collects, and a chore once a label or title is mended."""
    if job.flaky_tests or any(failure.tests for failure in job.failures):
        return True
    cast = with_own_role(data, job, setup)
    return cast.role is not Role.GATE and not cast.is_chore
