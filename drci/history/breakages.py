"""What fails on a branch now, and which commits can have broken it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from drci.arrange import as_people_sort, grouped
from drci.config import Suite
from drci.history.branch import Branch
from drci.history.tracing import origin_on, trail_on
from drci.model import BY_NAME, Category, Failure, Job, Origin, Role, Run, Status
from drci.store import RepoStore
from drci.verdict.bisection import streak_at
from drci.verdict.executions import FIRST, ran_through
from drci.verdict.origin import causes_in
from drci.verdict.roles import with_role
from drci.verdict.setup import Setup

MOST_JOBS, MOST_CAUSES = 200, 100
SIGHTINGS_SEARCHED = 50
LATER_COMMITS_SEARCHED = 30
# What follows this in a job's name depends on its matrix.
MATRIX_VALUES = re.compile(r" \(|\$\{\{")


@dataclass(frozen=True)
class Breakage:
    """One cause, however many jobs have it."""

    key: str
    """The failure's `cause`, or `job:NAME` for a job that does not say why it fails."""
    failure: Failure | None
    jobs: tuple[Job, ...]
    """The newest execution of each that has it, with its role. Required ones come first."""
    origin: Origin
    strikes: int
    """How often the job that has it most has failed so since it began."""
    is_known_flake: bool
    """Somewhere a job has had it, and has also passed on identical code."""

    @property
    def is_optional(self) -> bool:
        return all(job.is_optional for job in self.jobs)

    @property
    def may_be_a_flake(self) -> bool:
        comes_and_goes = self.is_known_flake or bool(self.failure and self.failure.flaky)
        return comes_and_goes and self.strikes == 1


class Struck(NamedTuple):
    cause: str
    failure: Failure | None
    job: Job


def breakages(branch: Branch, setup: Setup, changed_at: Mapping[str, datetime]) -> list[Breakage]:
    """The newest first. `changed_at` says when workflow files last changed, by path."""
    names = islice(branch.names_that_may_fail(), MOST_JOBS)
    standing = [
        Struck(cause, failure, cast)
        for name in names
        for cause, failure, job in _standing(branch.results(name))
        if (cast := with_own_role(branch.data, job, setup)).role is not Role.GATE
        if not (_was_dropped(branch, job, setup, changed_at) or is_mended(branch, cause, job))
    ]
    by_cause = islice(grouped(standing, lambda each: each.cause).values(), MOST_CAUSES)
    found = [_breakage(branch, alike) for alike in by_cause]
    return sorted(found, key=lambda each: (branch.rank(each.origin.first_bad), each.key))


def _standing(results: Sequence[Job]) -> list[Struck]:
    """The causes in a job's newest result, and older ones that it stopped too early to show."""
    seen: set[Category] = set()
    standing: dict[str, Struck] = {}
    for job in (job for job in results if not job.is_of_bisect):
        for cause, failure in causes_in(job).items():
            if ran_through(job) or not (failure and failure.category in seen):
                standing.setdefault(cause, Struck(cause, failure, job))
        seen |= {failure.category for failure in job.failures if not failure.vague}
        if ran_through(job):
            break
    explained = [each for each in standing.values() if not each.cause.startswith(BY_NAME)]
    return explained or list(standing.values())


def _breakage(branch: Branch, alike: Sequence[Struck]) -> Breakage:
    ordered = sorted(alike, key=lambda each: (each.job.is_optional, as_people_sort(each.job.name)))
    cause, failure, _ = ordered[0]
    trails = [trail_on(branch, each.job.name, cause) for each in ordered]
    # The job with the longest record comes first, as only a few are followed.
    trails.sort(key=lambda trail: -len(trail.failed))
    strikes = streak_at(trails[0].tallies, trails[0].bad[0]).failures
    flaked = is_known_flake(branch, failure)
    origin = origin_on(
        branch, cause, (trail.failed[0].name for trail in trails), known_flake=flaked
    )
    assert origin
    return Breakage(cause, failure, tuple(each.job for each in ordered), origin, strikes, flaked)


def is_known_flake(branch: Branch, failure: Failure | None) -> bool:
    if failure is None or failure.vague:
        return False
    sightings = branch.data.history.with_signature(failure.signature, SIGHTINGS_SEARCHED)
    return any(each.retry_passed for each in sightings)


def with_own_role(data: RepoStore, job: Job, setup: Setup) -> Job:
    """For a stored job that is looked at without the others of its commit."""
    told = Role.OPTIONAL if job.may_fail else None
    return with_role(job, data.runs.of(job), setup, job.status, told)


def _was_dropped(
    branch: Branch, job: Job, setup: Setup, changed_at: Mapping[str, datetime]
) -> bool:
    """The config or the workflow no longer has the job."""
    if job.cell:
        suites = setup.config.suites
        return bool(suites) and not _is_in(job, suites.get(job.cell.suite))
    if not (run := branch.data.runs.of(job)):
        return False
    if changed_at.get(run.path, FIRST) > run.created_at and run.path not in setup.unread:
        workflow = setup.workflow_of(run)
        if not workflow or workflow.name != run.workflow:
            return True
        if not (job.is_broken_run or setup.declared(job, run)):
            return True
    later = [each.sha for each in branch.lineage if branch.rank(each.sha) < branch.rank(job.sha)]
    return any(_ran_without(branch, job, run, sha) for sha in later[:LATER_COMMITS_SEARCHED])


def _is_in(job: Job, suite: Suite | None) -> bool:
    assert job.cell
    if suite is None or list(suite.matrix) != [axis for axis, _ in job.cell.axes]:
        return False
    return all(value in suite.matrix[axis] for axis, value in job.cell.axes)


def _ran_without(branch: Branch, job: Job, own: Run, sha: str) -> bool:
    """The job's workflow ran to its end on this commit, and neither ran nor skipped the job."""
    runs = [
        run.id
        for run, collected in branch.data.runs.on(sha).items()
        if (run.path, run.event, run.head_branch) == (own.path, own.event, own.head_branch)
        if collected and run.conclusion in ("success", "failure")
    ]
    jobs = [other for other in branch.data.jobs.on(sha) if other.run_id in runs] if runs else []

    def may_stand_for_it(other: Job) -> bool:
        """A matrix that is skipped is listed once, without its values."""
        stem = MATRIX_VALUES.split(other.name)[0]
        is_its_matrix = other.status is Status.NOT_RUN and job.name.startswith(stem)
        return other.name == job.name or other.is_broken_run or is_its_matrix

    return bool(jobs) and not any(map(may_stand_for_it, jobs))


def is_mended(branch: Branch, cause: str, failed: Job) -> bool:
    """Cells seldom run on the branch, so passes in pull requests on a later commit count too."""
    runs = branch.cells_in_pulls(failed.name) if failed.cell else []
    struck = [job for job in runs if cause in causes_in(job)]
    broken_at = branch.rank(failed.sha)
    last_seen = min([broken_at, *(branch.rank(job.base_sha or "") for job in struck)])
    authors = set()
    for job in runs:
        base = branch.rank(job.base_sha or "")
        is_a_pass = job.status is Status.PASSED and job.on_cpu == failed.on_cpu
        if not (is_a_pass and base <= broken_at and (pull := branch.data.pulls.get(job.pull or 0))):
            continue
        if pull.merged_as in branch.places and pull.head_sha == job.sha:
            if branch.rank(pull.merged_as or "") < last_seen:
                return True
        elif base < last_seen:
            # One that is not merged may bring the fix itself, unless its head has had the failure.
            if any(each.sha == job.sha for each in struck):
                return True
            authors.add(pull.author)
    return len(authors) > 1
