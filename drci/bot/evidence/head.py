"""What is stored about a pull request's head, loaded once for all who need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from drci.bot.jobs.record import testing_runs
from drci.bot.scope import Scope
from drci.model import Gap, Job, Pull, Run, Status
from drci.verdict import own_jobs, shown_jobs


@dataclass(frozen=True)
class Head:
    pull: Pull
    runs: Mapping[int, Run]
    """The newest attempt of each workflow run that tests it, by id."""
    on_commit: Sequence[Job]
    """Every stored job, whether it counts or not."""
    jobs: Sequence[Job]
    """Every execution that speaks for the pull request."""

    @cached_property
    def shown(self) -> tuple[Job, ...]:
        return shown_jobs(self.jobs, self.on_commit)

    @property
    def unread(self) -> list[Job]:
        return [job for job in self.on_commit if job.gap is Gap.UNREAD]

    @property
    def running(self) -> bool:
        has_running = any(job.status is Status.RUNNING for job in self.jobs if not job.experiment)
        return has_running or not all(run.conclusion for run in self.runs.values())


def load_head(scope: Scope, pull: Pull) -> Head:
    # Runs come first: a run that ends in between then still counts as running.
    runs = {run.id: run for run in testing_runs(scope, pull.head_sha)}
    on_commit = scope.data.jobs.on(pull.head_sha)
    jobs = own_jobs(pull, on_commit, runs.values(), _has_another_base(scope, pull))
    return Head(pull, runs, on_commit, jobs)


def _has_another_base(scope: Scope, pull: Pull) -> bool:
    """The same commit is also the head of a pull request into another branch."""
    numbers = set(scope.data.heads.pulls_with(pull.head_sha)) - {pull.number}
    return any(
        other.head_sha == pull.head_sha and other.base_branch != pull.base_branch
        for other in (scope.data.pulls.get(n) or scope.fetch_pull(n) for n in numbers)
        if other.open or other.merged_as
    )
