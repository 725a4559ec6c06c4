"""What one job's results on a branch say of where a cause began."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from drci.arrange import grouped
from drci.model import (
    BY_NAME,
    INFRASTRUCTURE,
    SUSPECTS_KEPT,
    Category,
    Commit,
    Failure,
    Gap,
    Job,
    Origin,
    Status,
)
from drci.verdict.bisection import UNTRIED, Tally, streak_at, surely_bad, to_repeat
from drci.verdict.executions import is_diagnosed, ran_through


def causes_in(job: Job) -> dict[str, Failure | None]:
    """Those of the code. A job that failed without saying why is its own cause."""
    if job.status is not Status.FAILED or job.gap is Gap.UNREAD:
        return {}
    causes: dict[str, Failure | None] = {}
    for failure in job.failures:
        if failure.category not in INFRASTRUCTURE and not failure.vague:
            causes.setdefault(failure.cause, failure)
    if causes or _met_a_fault(job):
        return causes
    return {BY_NAME + job.name: next(iter(job.failures), None)}


def _met_a_fault(job: Job) -> bool:
    return any(failure.category in INFRASTRUCTURE for failure in job.failures)


@dataclass(frozen=True)
class Trail:
    """One cause in the results of one job."""

    cause: str
    results: Sequence[Job]
    shas: Sequence[str]
    """Newest first. They include those of the results."""
    known_flake: bool = False
    at: str | None = None
    """The commit whose failure is traced, if it is not the newest that has the cause."""

    @cached_property
    def failed(self) -> list[Job]:
        return [job for job in self.results if self._has_it(job)]

    def _has_it(self, job: Job) -> bool:
        """The same error in other tests alone may be another bug, which has been mended since."""
        if self.cause not in causes_in(job):
            return False
        marks = self._marks(job)
        return not (marks and self._traced and marks.isdisjoint(self._traced) and ran_through(job))

    def _marks(self, job: Job) -> set[str]:
        """The tests that have the cause. A failure's kin stands for its test under any seed."""
        own = (each for each in job.failures if each.cause == self.cause and each.tests)
        return {mark for each in own for mark in (*each.tests, each.kin) if mark}

    @cached_property
    def _traced(self) -> set[str]:
        struck = [job for job in self.results if self.cause in causes_in(job)]
        sha = self.at if any(job.sha == self.at for job in struck) else struck[0].sha
        return {mark for job in struck if job.sha == sha for mark in self._marks(job)}

    @cached_property
    def tallies(self) -> list[Tally]:
        by_commit = grouped(self.results, lambda job: job.sha)
        tried = {sha: Tally(**Counter(map(self.reading, jobs))) for sha, jobs in by_commit.items()}
        return [tried.get(sha, UNTRIED) for sha in self.shas]

    @cached_property
    def bad(self) -> list[int]:
        """The places of the commits on which it struck."""
        return [place for place, tally in enumerate(self.tallies) if tally.failed]

    def reading(self, job: Job) -> str:
        """The field of a `Tally` in which this result counts."""
        if self.cause in causes_in(job):
            return "failed" if self._has_it(job) else "mute"
        if self._is_free_of_it(job):
            return "passed"
        never_started = job.status is Status.NOT_RUN and not job.finished_at
        was_stopped = job.status is Status.CANCELLED or never_started
        return "unlucky" if was_stopped or job.gap or _met_a_fault(job) else "mute"

    def _is_free_of_it(self, job: Job) -> bool:
        """Another failure proves that only if it cannot have kept the job from this one."""
        if job.on_cpu not in self._devices:
            return False
        if job.status is Status.PASSED:
            return True
        if self._categories == {Category.LINT}:
            return is_diagnosed(job) and all(f.category is Category.LINT for f in job.failures)
        elsewhere = (other.tests and self._tests.isdisjoint(other.tests) for other in job.failures)
        return bool(self._tests) and ran_through(job) and all(elsewhere)

    @cached_property
    def _devices(self) -> set[bool]:
        return {job.on_cpu for job in self.failed}

    @cached_property
    def _own(self) -> list[Failure]:
        return [each for job in self.failed for each in job.failures if each.cause == self.cause]

    @cached_property
    def _categories(self) -> set[Category]:
        return {failure.category for failure in self._own}

    @cached_property
    def _tests(self) -> set[str]:
        return {test for failure in self._own for test in failure.tests}

    def origin(self, bad: int, lineage: Sequence[Commit]) -> Origin:
        """Of the streak that holds the commit at this place."""
        streak = streak_at(self.tallies, bad, self.known_flake)
        if streak.last_good is None:
            return Origin(self.shas[streak.first_bad])
        first_bad = self.shas[surely_bad(self.tallies, streak)]
        last_good, places = self.shas[streak.last_good], [each.sha for each in lineage]
        if first_bad not in places or last_good not in places:
            return Origin(first_bad, last_good)
        between = lineage[places.index(first_bad) : places.index(last_good)]
        needs_repeats = streak.is_flaky or any(job.cell for job in self.failed)
        return Origin(
            first_bad,
            last_good,
            tuple(Commit(each.sha, each.pull) for each in between[:SUSPECTS_KEPT]),
            count=len(between),
            is_confirmed=not (needs_repeats and to_repeat(self.tallies, streak)),
        )
