"""Which failed jobs are retried without being asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

MAX_AGE = timedelta(days=30)
MAX_ATTEMPTS = 50


@dataclass(frozen=True)
class Judged:
    """One finding that a job takes part in."""

    verdict: str
    category: str
    excused: bool


@dataclass(frozen=True)
class FailedJob:
    """The newest execution of a job, which failed."""

    key: str
    findings: tuple[Judged, ...]
    gpu_minutes: float = 0.0
    """What running it again is expected to cost."""
    retried: bool = False
    """It has run again on this code already, or a rerun has been asked for."""
    run_active: bool = False
    attempt: int = 1
    first_run_at: datetime | None = None
    """Give this and `attempt` only where GitHub's limits on reruns apply."""


@dataclass(frozen=True)
class Budget:
    """GPU minutes that are left."""

    for_pull: float
    for_day: float
    admits_one: bool = False
    """The next work that takes a GPU may exceed `for_pull`, but never `for_day`."""

    def covers(self, gpu_minutes: float) -> bool:
        """Work that takes no GPU always fits."""
        left = self.for_day if self.admits_one else min(self.for_pull, self.for_day)
        return gpu_minutes <= max(left, 0)

    def less(self, gpu_minutes: float) -> "Budget":
        admits_one = self.admits_one and gpu_minutes <= 0
        return Budget(self.for_pull - gpu_minutes, self.for_day - gpu_minutes, admits_one)


class Retry(StrEnum):
    START = auto()
    WAIT = auto()
    NO_USE = auto()
    ALREADY_RETRIED = auto()
    TOO_OLD = auto()
    TOO_MANY_ATTEMPTS = auto()
    OVER_BUDGET = auto()


def plan_retries(jobs: Iterable[FailedJob], budget: Budget, now: datetime) -> dict[str, Retry]:
    """What to do about each job, by key. The cheapest jobs get the budget first."""
    plan = {}
    for job in sorted(set(jobs), key=lambda job: (job.gpu_minutes, job.key)):
        plan[job.key] = _decide(job, budget, now)
        if plan[job.key] in (Retry.START, Retry.WAIT):
            budget = budget.less(job.gpu_minutes)
    return plan


def github_refusal(first_run_at: datetime | None, attempt: int, now: datetime) -> Retry | None:
    """Why GitHub would refuse to rerun a workflow run, whoever asks."""
    if first_run_at and now - first_run_at >= MAX_AGE:
        return Retry.TOO_OLD
    return Retry.TOO_MANY_ATTEMPTS if attempt >= MAX_ATTEMPTS else None


def _decide(job: FailedJob, budget: Budget, now: datetime) -> Retry:
    if not _could_settle(job):
        return Retry.NO_USE
    if job.retried:
        return Retry.ALREADY_RETRIED
    if refusal := github_refusal(job.first_run_at, job.attempt, now):
        return refusal
    if not budget.covers(job.gpu_minutes):
        return Retry.OVER_BUDGET
    return Retry.WAIT if job.run_active else Retry.START


def _could_settle(job: FailedJob) -> bool:
    """Something keeps the job red, and all that does is expected to go away."""
    blocking = [finding for finding in job.findings if not finding.excused]
    return bool(blocking) and all(
        finding.verdict in ("infra", "flaky")
        and finding.category not in ("merge_conflict", "build_error")
        for finding in blocking
    )
