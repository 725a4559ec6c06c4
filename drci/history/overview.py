"""A repository's failed jobs, added up for its CI owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from drci.model import INFRASTRUCTURE, Category, Failure, Job
from drci.store.history import Failed

# These name a place in a pool, where each job gets a new machine.
HOSTED_RUNNER = re.compile(r"(GitHub Actions|Azure Pipelines) \d+|Hosted Agent")


@dataclass
class Flake:
    name: str
    """A test's, or the job's when the failure is in no test."""
    job: Job
    failure: Failure | None
    """The newest example. None when the test passed on a retry within its job."""
    commits: dict[str, Job] = field(default_factory=dict)
    """Each on which it flaked, with the newest job in which it did."""
    job_names: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Group:
    """Failures with something in common, newest first."""

    members: Sequence[tuple[Failed, Failure]]

    @property
    def jobs(self) -> int:
        return len({failed.job.key for failed, _ in self.members})

    @property
    def pulls(self) -> list[int]:
        return sorted({failed.pull for failed, _ in self.members if failed.pull})

    @property
    def spans_pulls(self) -> bool:
        """No one change explains it."""
        return len(self.pulls) > 1


@dataclass(frozen=True)
class Retries:
    category: Category
    helped: int
    tried: int


def flakiest(failed: Iterable[Failed], passed: Iterable[Job]) -> list[Flake]:
    """Tests that failed and passed on identical code, the most frequent first."""
    flakes: dict[str, Flake] = {}

    def count(name: str, job: Job, failure: Failure | None) -> None:
        flake = flakes.setdefault(name, Flake(name, job, failure))
        flake.commits.setdefault(job.sha, job)
        flake.job_names.add(job.name)

    jobs = list(passed)
    for each in failed:
        job = replace(each.job, pull=each.pull)
        jobs.append(job)
        for failure in job.failures if each.passed_too else ():
            if failure.category not in INFRASTRUCTURE:
                for name in failure.tests or [job.name]:
                    count(name, job, failure)
    for job in jobs:
        for test in job.flaky_tests:
            count(test, job, None)
    return sorted(flakes.values(), key=lambda flake: (-len(flake.commits), flake.name))


def suspect_hosts(failed: Iterable[Failed]) -> list[Group]:
    return [group for group in faulty_hosts(failed) if group.spans_pulls]


def faulty_hosts(failed: Iterable[Failed]) -> list[Group]:
    """Hardware failures by host, the one with the most pull requests first."""
    by_host = defaultdict(list)
    for each, failure in _of_category(failed, Category.HARDWARE):
        if each.job.host and not HOSTED_RUNNER.fullmatch(each.job.host):
            by_host[each.job.host].append((each, failure))
    return sorted(map(Group, by_host.values()), key=lambda group: (-len(group.pulls), -group.jobs))


def unknown_lines(failed: Iterable[Failed]) -> list[Group]:
    """Lines that differ only in numbers, hosts and folders count as one. Commonest first."""
    by_cause = defaultdict(list)
    for each, failure in _of_category(failed, Category.UNKNOWN):
        by_cause[failure.cause].append((each, failure))
    return sorted(map(Group, by_cause.values()), key=lambda group: -group.jobs)


def gpu_hours_lost(failed: Iterable[Failed]) -> list[tuple[Category, float]]:
    """A job's time goes to its root cause. The costliest first."""
    hours: dict[Category, float] = defaultdict(float)
    for each in failed:
        if minutes := each.job.gpu_minutes:
            hours[each.category] += minutes / 60
    return sorted(hours.items(), key=lambda pair: -pair[1])


def retries(failed: Iterable[Failed]) -> list[Retries]:
    """By the root cause of the job that was repeated, whoever asked. The most tried first."""
    retried = [each for each in failed if each.retry_passed is not None]
    helped = Counter(each.category for each in retried if each.retry_passed)
    tried = Counter(each.category for each in retried)
    return [Retries(category, helped[category], count) for category, count in tried.most_common()]


def per_day(times: Iterable[datetime], now: datetime, days: int) -> list[int]:
    """How many fall in each of the last days, oldest first."""
    ages = Counter(max((now - time).days, 0) for time in times)
    return [ages[age] for age in reversed(range(days))]


def _of_category(failed: Iterable[Failed], category: Category) -> list[tuple[Failed, Failure]]:
    return [(each, f) for each in failed for f in each.job.failures if f.category is category]
