"""What fails on a branch now, and since which commit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from drci.arrange import grouped
from drci.model import INFRASTRUCTURE, Failure, Job, Status
from drci.store.history import Failed, History
from drci.verdict.base import Base
from drci.verdict.executions import in_order

RESULTS_FOR_A_GLANCE, RESULTS_SEARCHED = 10, 300


@dataclass
class Breakage:
    failure: Failure | None
    since: str
    or_earlier: bool
    """No older result is known."""
    jobs: list[Job] = field(default_factory=list)


def breakages(history: History, branch: str, failed: Iterable[Failed]) -> list[Breakage]:
    """One for each cause, however many jobs have it."""
    by_cause: dict[str, Breakage] = {}
    for name in dict.fromkeys(each.job.name for each in failed if each.job.branch == branch):
        glance = _results(history.newest_on_branch(branch, name, RESULTS_FOR_A_GLANCE))
        if glance and glance[0].status is Status.PASSED:
            continue
        results = _results(history.newest_on_branch(branch, name, RESULTS_SEARCHED))
        red = list(takewhile(lambda job: job.status is Status.FAILED, results))
        if not red:
            continue
        base = Base(name, [red[0].sha], results, (), frozenset())
        for failure in red[0].failures or [None]:
            since = (failure and base.broken_since(failure)) or red[-1].sha
            new = Breakage(failure, since, or_earlier=since == results[-1].sha)
            jobs = by_cause.setdefault(failure.cause if failure else name, new).jobs
            if red[0] not in jobs:
                jobs.append(red[0])
    return list(by_cause.values())


def _results(jobs: Iterable[Job]) -> Sequence[Job]:
    """Each commit's last result, newest first. A commit is as new as its first execution."""
    by_commit = grouped(in_order(job for job in jobs if not job.experiment), lambda job: job.sha)
    telling = ([job for job in each if _tells_of_code(job)] for each in by_commit.values())
    return [executions[-1] for executions in telling if executions][::-1]


def _tells_of_code(job: Job) -> bool:
    unlucky = job.failures and all(each.category in INFRASTRUCTURE for each in job.failures)
    return job.status is Status.PASSED or (job.status is Status.FAILED and not unlucky)
