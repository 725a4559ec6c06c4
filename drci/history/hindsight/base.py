"""A base branch's commits in order, with what its jobs said of each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from drci.arrange import grouped
from drci.history.hindsight.reverts import reverts_in
from drci.model import Failure, Job, Landing, Pull, Status, Summary
from drci.verdict.executions import in_order, is_diagnosed, may_show, tells_of

RESULTS = (Status.PASSED, Status.FAILED)
REACH = 30
"""A result that is more commits away from a merge says nothing of it."""


def base_of(summary: Summary, known: Collection[str]) -> str:
    """A stacked pull request lands on the branch that it was compared with."""
    own = summary.pull.base_branch
    return own if own in known else summary.base_branch or own


class Line:
    """The order of the commits. A place counts from the oldest."""

    def __init__(self, newest_first: Sequence[Landing], pulls: Iterable[Pull]) -> None:
        self.commits = newest_first[::-1]
        self.places = {commit.sha: place for place, commit in enumerate(self.commits)}
        self.pulls = {p.merged_as: p for p in pulls if p.merged_as and p.merged_as in self.places}

    @cached_property
    def reverts(self) -> dict[str, Landing]:
        own = ((sha, self._landed_with(self.places[sha])) for sha in self.pulls)
        parts = {self.commits[place].sha: sha for sha, places in own for place in places}
        return reverts_in(self.commits, self.pulls, parts)

    def around(self, shas: Iterable[str | None], *, back: int = 0, on: int = 0) -> set[str]:
        """These commits, with so many before and after each."""
        places = (self.places[sha] for sha in shas if sha in self.places)
        spans = (self.commits[max(at - back, 0) : at + on + 1] for at in places)
        return {commit.sha for span in spans for commit in span}

    def others_between(self, before: int, after: int, own: int) -> list[Landing]:
        """What else landed after `before` and up to `after`."""
        its_own = self._landed_with(own)
        return [self.commits[at] for at in range(before + 1, after + 1) if at not in its_own]

    def _landed_with(self, last: int) -> range:
        """A rebase lands a pull request's commits in one moment, and none of them names it."""
        merge, first = self.commits[last], last
        while first and not merge.pull:
            commit = self.commits[first - 1]
            if commit.at != merge.at or commit.pull or commit.sha in self.pulls:
                break
            first -= 1
        return range(first, last + 1)


@dataclass(frozen=True)
class Reading:
    """What one job's executions on one commit say of one failure."""

    place: int
    job: Job
    """The last that had the failure, or else the last."""
    strikes: int
    stands: bool
    """The last execution had it."""


class BaseResults:
    def __init__(self, line: Line, jobs: Iterable[Job]) -> None:
        self.line = line
        on_line = in_order(job for job in jobs if job.sha in line.places)
        self._jobs = grouped(on_line, lambda job: (job.name, line.places[job.sha]))

    def executions(self, name: str, place: int) -> list[Job]:
        return self._jobs.get((name, place), [])

    def before(self, place: int) -> range:
        return range(place - 1, max(place - REACH, 0) - 1, -1)

    def since(self, place: int) -> range:
        """The commits that have the change which landed there."""
        revert = self.line.reverts.get(self.line.commits[place].sha)
        end = self.line.places[revert.sha] if revert else len(self.line.commits)
        return range(place, min(end, place + REACH + 1))

    def first_result(self, name: str, places: Iterable[int]) -> Job | None:
        """A rerun's result replaces the one before it."""
        executions = (job for at in places for job in reversed(self.executions(name, at)))
        return next((job for job in executions if job.status in RESULTS), None)

    def readings(self, job: Job, failure: Failure, places: Iterable[int]) -> Iterator[Reading]:
        """They end at a failure that cannot be read, since it may be this one."""
        for place in places:
            alike = [e for e in self.executions(job.base_name, place) if e.on_cpu == job.on_cpu]
            if telling := [each for each in alike if _tells(each, failure)]:
                struck = [each for each in telling if may_show(each, failure)]
                last = (struck or telling)[-1]
                yield Reading(place, last, len(struck), bool(struck) and last is telling[-1])
            elif any(each.status is Status.FAILED and not is_diagnosed(each) for each in alike):
                return


def _tells(job: Job, failure: Failure) -> bool:
    """Only a pass speaks of a bare exit status. A test that fails otherwise hides the failure."""
    if job.status is not Status.FAILED or failure.vague:
        return job.status is Status.PASSED
    is_hidden = any(set(failure.tests) & set(seen.tests) for seen in job.failures)
    return may_show(job, failure) or (tells_of(job, failure) and not is_hidden)
