"""Which commit of the base a job tested, and that commit's history."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from drci.bot.notes import ANCESTRY, CLAIMED_BASE, IS_ON_BRANCH, MERGE_BASE, RECENT_HISTORY
from drci.bot.scope import Scope
from drci.github.errors import NotFoundError
from drci.model import Commit, Job, Provider, Pull, Status
from drci.verdict import age

PASSING_LOGS_READ = 2


def tested_base(scope: Scope, pull: Pull, job: Job, jobs: Sequence[Job]) -> str:
    """The base that checkout printed, if it is on the base branch; else the merge base."""
    if job.provider == Provider.CELL and job.base_sha:
        return job.base_sha
    claimed = claimed_base(scope, job, jobs)
    if claimed and _is_on_branch(scope, claimed, scope.evidence_branch(pull)):
        return claimed
    return merge_base(scope, pull)


def claimed_base(scope: Scope, job: Job, jobs: Sequence[Job]) -> str | None:
    """What its log says, or that of another job on the same code."""
    of_same_code = sorted((other for other in jobs if other.code == job.code), key=age)
    claims = (other.base_sha for other in (job, *of_same_code) if other.base_sha)
    return next(claims, None) or _claimed_by_passing_job(scope, of_same_code)


def merge_base(scope: Scope, pull: Pull) -> str:
    branch = scope.evidence_branch(pull)
    return scope.data.notes.remember(
        MERGE_BASE,
        f"{branch}:{pull.head_sha}",
        lambda: scope.github.compare(branch, pull.head_sha).merge_base,
    )


def base_for_cells(scope: Scope, pull: Pull) -> str:
    """What a fresh run merges the head into. A stacked pull request is tested as it stands."""
    is_stacked = scope.evidence_branch(pull) != pull.base_branch
    return merge_base(scope, pull) if is_stacked else scope.github.tip(pull.base_branch)


def ancestry(scope: Scope, sha: str) -> tuple[Commit, ...]:
    return scope.data.notes.remember(ANCESTRY, sha, lambda: scope.github.history(sha))


def recent_history(scope: Scope, branch: str) -> tuple[Commit, ...]:
    """It may lack the newest commits, but none that has reported a result."""

    def fetch() -> tuple[Commit, ...]:
        commits = scope.github.history(branch)
        scope.data.notes.put(ANCESTRY, commits[0].sha, commits)
        return commits

    return scope.data.notes.remember(RECENT_HISTORY, branch, fetch)


def _is_on_branch(scope: Scope, sha: str, branch: str) -> bool:
    def ask() -> bool:
        with suppress(NotFoundError):
            is_recent = any(commit.sha == sha for commit in recent_history(scope, branch))
            return is_recent or scope.github.compare(branch, sha).commits_ahead == 0
        return False

    return scope.data.notes.remember(IS_ON_BRANCH, f"{branch}:{sha}", ask)


def _claimed_by_passing_job(scope: Scope, of_same_code: Sequence[Job]) -> str | None:
    """A passing job's log is read only for this. Not every job checks out."""

    def read(job: Job) -> str:
        return scope.system(job.provider).claimed_base(job) or ""

    passed = [job for job in of_same_code if job.status is Status.PASSED and not job.is_from_push]
    claims = (
        scope.data.notes.remember(CLAIMED_BASE, job.key, partial(read, job))
        for job in passed[:PASSING_LOGS_READ]
    )
    return next(filter(None, claims), None)
