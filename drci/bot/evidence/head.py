"""What is stored about a pull request's head, loaded once for all who need it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from drci.bot.jobs.record import testing_runs
from drci.bot.scope import Scope
from drci.model import Gap, Job, Pull, Run, Status
from drci.verdict import newest, own_jobs, skipped_jobs
from drci.verdict.expected import Tested
from drci.verdict.roles import with_roles
from drci.verdict.setup import Setup


@dataclass(frozen=True)
class Head:
    pull: Pull
    runs: Mapping[int, Run]
    """The newest attempt of each workflow run that tests it, by id."""
    on_commit: Sequence[Job]
    """Every stored job, whether it counts or not."""
    jobs: Sequence[Job]
    """Every execution that speaks for the pull request."""

    skipped: Sequence[Job]
    """The jobs that have no execution there, because their workflow skipped them."""
    not_waited_for: Collection[int] = ()
    """The ids of the runs in which nothing that is required has yet to end."""

    @cached_property
    def shown(self) -> tuple[Job, ...]:
        """Each job's newest execution, and the skipped jobs that should have run."""
        return (*newest(self.jobs), *(job for job in self.skipped if job.stopped_by or job.doubt))

    @property
    def tested(self) -> Tested:
        return Tested(self.runs, [job for job in (*self.jobs, *self.skipped) if not job.experiment])

    @property
    def unread(self) -> list[Job]:
        return [job for job in self.on_commit if job.gap is Gap.UNREAD]

    @property
    def running(self) -> bool:
        jobs = (job for job in self.jobs if not job.experiment and not job.is_optional)
        return any(job.status is Status.RUNNING for job in jobs) or bool(self.running_runs)

    @property
    def running_runs(self) -> list[Run]:
        runs = (run for run in self.runs.values() if run.id not in self.not_waited_for)
        return [run for run in runs if not (run.conclusion or run.awaits_approval)]


def load_head(scope: Scope, pull: Pull) -> Head:
    """Its jobs have no roles yet."""
    # Runs come first: a run that ends in between then still counts as running.
    runs = {run.id: run for run in testing_runs(scope, pull.head_sha)}
    on_commit = scope.data.jobs.on(pull.head_sha)
    jobs = own_jobs(pull, on_commit, runs.values(), _has_another_base(scope, pull))
    return Head(pull, runs, on_commit, jobs, skipped_jobs(jobs, on_commit))


def tested_at(scope: Scope, pull: Pull, setup: Setup) -> Tested:
    """What is stored about the head of another pull request, or an earlier head of this one."""
    runs = {run.id: run for run in testing_runs(scope, pull.head_sha)}
    on_commit = [job for job in scope.data.jobs.on(pull.head_sha) if not job.experiment]
    jobs = own_jobs(pull, on_commit, runs.values(), has_another_base=False)
    return Tested(runs, with_roles([*jobs, *skipped_jobs(jobs, on_commit)], runs, setup))


def _has_another_base(scope: Scope, pull: Pull) -> bool:
    """The same commit is also the head of a pull request into another branch."""
    numbers = set(scope.data.heads.pulls_with(pull.head_sha)) - {pull.number}
    return any(
        other.head_sha == pull.head_sha and other.base_branch != pull.base_branch
        for other in (scope.data.pulls.get(n) or scope.fetch_pull(n) for n in numbers)
        if other.open or other.merged_as
    )
