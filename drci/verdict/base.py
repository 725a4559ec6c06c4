"""What the base branch says about a job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from drci.model import Failure, Job, Status
from drci.verdict.evidence import Evidence, Suspects
from drci.verdict.executions import in_order, is_diagnosed, ran_through, shows, tells_of


@dataclass(frozen=True)
class Base:
    """One job's executions on the base branch, newest first."""

    sha: str
    before: Sequence[Job]
    """At or before the tested base."""
    after: Sequence[Job]
    suspect_shas: frozenset[str]

    def result(self, failure: Failure) -> Job | None:
        """The newest result that proves the failure present or absent."""
        passed_over: list[Job] = []
        for job in self.before:
            if job.sha not in self.suspect_shas and tells_of(job, failure):
                return None if self._outdated(job, passed_over, failure) else job
            passed_over.append(job)
        return None

    def _outdated(self, result: Job, newer: Sequence[Job], failure: Failure) -> bool:
        """A newer execution proves nothing itself, but hints that things have changed."""
        if shows(result, failure):
            return any(ran_through(job) and not shows(job, failure) for job in newer)
        unexplained = any(
            job.status is Status.FAILED and not is_diagnosed(job)
            for job in newer
            if job.sha not in self.suspect_shas
        )
        following = [job for job in self.after if tells_of(job, failure)]
        broke_unseen = result.sha != self.sha and bool(following) and shows(following[-1], failure)
        return unexplained or broke_unseen

    def broken_since(self, failure: Failure) -> str | None:
        results = (job for job in self.before if job.sha not in self.suspect_shas)
        return _start_of_streak(results, failure, present=True)

    def fixed_by(self, failure: Failure) -> str | None:
        return _start_of_streak(self.after, failure, present=False)


def _start_of_streak(jobs: Iterable[Job], failure: Failure, *, present: bool) -> str | None:
    results = (job for job in jobs if tells_of(job, failure))
    streak = list(takewhile(lambda job: shows(job, failure) == present, results))
    return streak[-1].sha if streak else None


def base_of(job: Job, sha: str | None, evidence: Evidence, suspect: Suspects) -> Base | None:
    """None when the tested base or its history could not be looked up."""
    if sha is None or not evidence.ancestry.get(sha):
        return None
    ancestors = [commit.sha for commit in evidence.ancestry[sha]]
    later = dict.fromkeys(other.sha for other in evidence.newest_base_jobs)
    descendants = [commit for commit in reversed(later) if commit not in ancestors]

    def on(commits: Sequence[str], candidates: Sequence[Job]) -> list[Job]:
        alike = (
            other
            for other in candidates
            if other.name == job.name and other.on_cpu == job.on_cpu and evidence.is_base(other)
        )
        places = {commit: place for place, commit in enumerate(commits)}
        last_attempt_first = in_order(other for other in alike if other.sha in places)[::-1]
        return sorted(last_attempt_first, key=lambda other: places[other.sha])

    before, after = on(ancestors, evidence.base_jobs), on(descendants, evidence.newest_base_jobs)
    return Base(sha, before, after, suspect.shas)
