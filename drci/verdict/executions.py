"""Which executions of a job count, and what one execution can show."""

import re
from collections.abc import Hashable, Iterable, Sequence
from datetime import UTC, datetime

from drci.arrange import as_people_sort, grouped
from drci.model import INFRASTRUCTURE, Aspect, Category, Failure, Gap, Job, Provider, Status
from drci.sameness import difference, is_same, may_be_same

FIRST, LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
OF_PLACE = (Aspect.PLACE, Aspect.COLLECTIVE)
# In the name of a job.
TESTS = re.compile(r"test|unit|gpu", re.IGNORECASE)
CHECKS = re.compile(r"lint|format|style|typ(e|ing)|mypy|ruff|flake8|pre-commit", re.IGNORECASE)


def newest(jobs: Iterable[Job]) -> tuple[Job, ...]:
    """The newest execution of each name. One that never ran does not hide a result."""
    return tuple(attempts[-1] for attempts in current_attempts(jobs))


def current_attempts(jobs: Iterable[Job]) -> list[list[Job]]:
    """For each name, the executions of the newest code, oldest first."""
    by_name = grouped(in_order(job for job in jobs if not job.experiment), lambda job: job.name)
    current = []
    for name in sorted(by_name, key=as_people_sort):
        executions = by_name[name]
        live = [job for job in executions if job.status not in (Status.CANCELLED, Status.NOT_RUN)]
        # Code is as new as its first execution: rerunning an old merge does not bring it back.
        current.append(list(grouped(live or executions, code_of).values())[-1])
    return current


def in_order(jobs: Iterable[Job]) -> list[Job]:
    """Oldest first, without repeats and the copies that a partial rerun carries over."""
    distinct: dict[Hashable, Job] = {}
    for job in sorted(jobs, key=age):
        timed = job.run_id is not None and job.started_at and job.finished_at
        copy = (job.name, job.run_id, job.status, job.started_at, job.finished_at)
        distinct.setdefault(copy if timed else job.key, job)
    return list(distinct.values())


def without_namesakes(jobs: Sequence[Job]) -> list[Job]:
    """Jobs of one attempt may share a name. A pass beside a failure is then no rerun of it."""
    failed = {
        (job.name, job.run_id, job.attempt)
        for job in jobs
        if job.status is Status.FAILED and job.provider == Provider.ACTIONS and job.run_id
    }
    return [
        job
        for job in jobs
        if job.status is not Status.PASSED or (job.name, job.run_id, job.attempt) not in failed
    ]


def age(job: Job) -> tuple[datetime, int, int, str]:
    """A job without times is the newest while it is queued, and otherwise the oldest."""
    when = job.started_at or job.finished_at or (LAST if job.status is Status.RUNNING else FIRST)
    return when, job.run_id or 0, job.attempt, job.key


def counted_until(jobs: Iterable[Job | None]) -> datetime:
    """Runs are counted up to a failure and its newest flake, so that later ones rewrite nothing."""
    return max((job.finished_at for job in jobs if job and job.finished_at), default=LAST)


def code_of(job: Job) -> str:
    """Unknown code is identical to no other."""
    return job.code or f"job {job.key}"


def is_pending(job: Job) -> bool:
    return job.status is Status.RUNNING or (job.status is Status.FAILED and job.gap is Gap.UNREAD)


def has_failed(job: Job) -> bool:
    return job.status is Status.FAILED and not is_pending(job)


def is_diagnosed(job: Job) -> bool:
    """It failed, and we know all of why."""
    explained = bool(job.failures) and not any(failure.vague for failure in job.failures)
    return job.status is Status.FAILED and job.gap is None and explained


def shows(job: Job, failure: Failure) -> bool:
    """It proves that the failure happened there."""
    return any(is_same(failure, seen) for seen in _with_its_signature(job, failure))


def may_show(job: Job, failure: Failure) -> bool:
    """Enough to call for a rerun, but not to excuse."""
    return any(may_be_same(failure, seen) for seen in _with_its_signature(job, failure))


def has_its_error(job: Job, failure: Failure) -> bool:
    """Like `shows`, whatever the place and the size."""
    return bool(_with_its_signature(job, failure))


def _with_its_signature(job: Job, failure: Failure) -> list[Failure]:
    if failure.vague or job.status is not Status.FAILED or job.gap:
        return []
    return [seen for seen in job.failures if seen.signature == failure.signature and not seen.vague]


def stopped_early(job: Job) -> bool:
    """It failed before all of its tests had run."""
    stopped = any(seen.stopped_tests or seen.category in INFRASTRUCTURE for seen in job.failures)
    name = job.name.rpartition(" / ")[2]
    is_for_tests = TESTS.search(name) and not CHECKS.search(name)
    return stopped or job.skipped_tests or (_only_linted(job) and bool(is_for_tests))


def ran_through(job: Job) -> bool:
    """Its tests ran, so a failure that it does not list did not happen."""
    return job.status is Status.PASSED or (is_diagnosed(job) and not stopped_early(job))


def _only_linted(job: Job) -> bool:
    return {seen.category for seen in job.failures} == {Category.LINT}


def tells_of(job: Job, failure: Failure) -> bool:
    """It proves that the failure happened there, or that it did not."""
    if _only_linted(job) and is_diagnosed(job):
        return failure.category is Category.LINT
    differences = (difference(failure, seen) for seen in _with_its_signature(job, failure))
    got_there = any(not found or found.aspect not in OF_PLACE for found in differences)
    return got_there or ran_through(job)


def pass_among(executions: Iterable[Job], failed: Job) -> Job | None:
    """The last pass on identical code. A pass on CPU says nothing of a failure on GPUs."""
    passes = [
        job
        for job in executions
        if job.status is Status.PASSED
        and (job.name, code_of(job), job.on_cpu) == (failed.name, code_of(failed), failed.on_cpu)
    ]
    return max(passes, key=age, default=None)
