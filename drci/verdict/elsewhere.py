"""Where else a failure has been seen."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from drci.model import Failure, Job, Pull, Status
from drci.verdict.evidence import Evidence, Suspects
from drci.verdict.executions import age, code_of, in_order, may_show, pass_among, without_namesakes

AN_OUTAGE_LASTS = timedelta(hours=2)


class Elsewhere:
    """The jobs that ran without this pull request's change."""

    def __init__(self, pull: Pull, evidence: Evidence, suspect: Suspects) -> None:
        self._pull, self._evidence, self._suspect = pull, evidence, suspect
        self._passes: dict[str, list[Job]] = defaultdict(list)
        self._by_signature: dict[str, list[Job]] = defaultdict(list)
        seen = (*evidence.sightings, *evidence.base_jobs, *evidence.newest_base_jobs)
        for job in without_namesakes(seen):
            if job.status is Status.PASSED:
                self._passes[job.code].append(job)
            for failure in job.failures:
                self._by_signature[failure.signature].append(job)

    def has(self, failure: Failure) -> bool:
        return bool(self.showing(failure))

    def has_alongside(self, failure: Failure, attempts: Sequence[Job]) -> bool:
        """An outage or a bad host shows in other jobs too: at about that time, or on that host."""
        first, last = age(attempts[0])[0], age(attempts[-1])[0]
        hosts = {job.host for job in attempts}
        return any(
            max(first - age(job)[0], age(job)[0] - last) <= AN_OUTAGE_LASTS
            or (job.host is not None and hosts == {job.host})
            for job in self.showing(failure)
        )

    def flakes(self, failure: Failure) -> list[Job]:
        """One failed execution for each job and code on which it also passed, oldest first."""
        flakes = (job for job in self.showing(failure) if self._passed_too(job))
        return list({(job.name, code_of(job)): job for job in in_order(flakes)}.values())

    def pulls_of_others(self, failure: Failure, after: Job) -> tuple[int, ...]:
        """Other people's pull requests in which it has failed for good since that job ran."""
        authors, own = self._evidence.authors, self._pull
        failed = (
            job.pull
            for job in self.showing(failure)
            if not self._evidence.is_base(job)
            and age(job) > age(after)
            and not self._passed_too(job)
        )
        numbers = {number for number in failed if number and number != own.below}
        return tuple(sorted(n for n in numbers if authors.get(n, own.author) != own.author))

    def showing(self, failure: Failure) -> list[Job]:
        jobs = self._by_signature[failure.signature]
        return [job for job in jobs if self._is_outside(job) and may_show(job, failure)]

    def _passed_too(self, job: Job) -> bool:
        return pass_among(filter(self._is_outside, self._passes[job.code]), job) is not None

    def _is_outside(self, job: Job) -> bool:
        if job.experiment or job.sha in self._suspect.shas:
            return False
        if self._evidence.is_base(job):
            return True
        if job.pull is not None:
            return job.pull not in self._suspect.pulls
        return bool(job.branch) and job.branch != self._pull.head_branch
