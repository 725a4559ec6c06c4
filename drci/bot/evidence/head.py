"""The jobs that speak for a pull request's head."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from drci.bot.scope import Scope
from drci.model import Job, Provider, Pull, Status
from drci.providers.actions import BROKEN_RUN, is_from_push
from drci.verdict import age, newest


def jobs_of_head(scope: Scope, pull: Pull) -> list[Job]:
    """Every execution, with names made unique so that a pass cannot hide a failure."""
    own = [
        job if job.experiment else replace(job, branch=None, pull=pull.number)
        for job in scope.data.jobs.on(pull.head_sha)
        if (job.provider is not Provider.CELL or job.pull == pull.number) and not _is_skipped(job)
    ]
    files = {run.id: run.path.rpartition("/")[2] for run in scope.data.runs.on(pull.head_sha)}
    own = [job for job in own if not _is_outlived(job, own, files)]
    if _has_another_base(scope, pull):
        # A newer run may be another pull request's, so it supersedes nothing.
        files |= {
            job.run_id: f"run {job.run_id}" for job in own if job.run_id and not is_from_push(job)
        }
    return _one_trigger_per_name(_number_namesakes(_tell_workflows_apart(own, files)))


def skipped_beside(scope: Scope, pull: Pull, current: Sequence[Job]) -> tuple[Job, ...]:
    """The jobs that a run skipped while one of its jobs has failed, and perhaps for that reason."""
    failed = [job for job in current if job.status is Status.FAILED and job.run_id]
    names = {job.name for job in current}
    return newest(
        job
        for job in (scope.data.jobs.on(pull.head_sha) if failed else [])
        if _is_skipped(job) and job.name not in names
        if any(other.run_id == job.run_id and other.attempt <= job.attempt for other in failed)
    )


def _has_another_base(scope: Scope, pull: Pull) -> bool:
    """The same commit is also the head of a pull request into another branch."""
    numbers = set(scope.data.heads.pulls_with(pull.head_sha)) - {pull.number}
    return any(
        other.head_sha == pull.head_sha and other.base_branch != pull.base_branch
        for other in (scope.data.pulls.get(n) or scope.fetch_pull(n) for n in numbers)
        if other.open or other.merged_as
    )


def _is_skipped(job: Job) -> bool:
    return job.provider is Provider.ACTIONS and job.status is Status.NOT_RUN


def _is_outlived(job: Job, jobs: Sequence[Job], files: Mapping[int, str]) -> bool:
    """A run with no job counts until its workflow runs one. A cancelled one hides no result."""
    return job.key.startswith(BROKEN_RUN) and any(
        age(other) > age(job) or (job.status is Status.CANCELLED and other.provider != job.provider)
        for other in jobs
        if files.get(other.run_id or 0) == files.get(job.run_id or 0)
    )


def _tell_workflows_apart(jobs: Sequence[Job], files: Mapping[int, str]) -> list[Job]:
    """Two workflow files may share their name and a job's. The first to fail keeps the name."""
    keeper: dict[str, str] = {}
    renamed = []
    for job in sorted(jobs, key=lambda job: (job.status is not Status.FAILED, age(job))):
        file = files.get(job.run_id or 0, "") if job.provider is Provider.ACTIONS else ""
        keeps = not file or keeper.setdefault(job.name, file) == file
        renamed.append(job if keeps else replace(job, name=f"{job.name} ({file})"))
    return renamed


def _number_namesakes(jobs: Iterable[Job]) -> list[Job]:
    """Jobs of one attempt may share a name. A failed one keeps it, and so meets its rerun."""
    seen: Counter[tuple[str, int | None, int]] = Counter()
    numbered = []
    for job in sorted(jobs, key=lambda job: (job.status is not Status.FAILED, job.key)):
        slot = job.name, job.run_id, job.attempt
        seen[slot] += job.provider is Provider.ACTIONS
        numbered.append(replace(job, name=f"{job.name} ({seen[slot]})") if seen[slot] > 1 else job)
    return numbered


def _one_trigger_per_name(jobs: Sequence[Job]) -> list[Job]:
    """A workflow may run on both the push and the pull request. The worse result counts."""
    pushed = {job.name: job for job in newest(filter(is_from_push, jobs))}
    merged = {job.name: job for job in newest(job for job in jobs if not is_from_push(job))}

    def push_counts(name: str) -> bool:
        if name not in merged or name not in pushed:
            return name in pushed
        order = [Status.FAILED, Status.RUNNING, Status.PASSED, Status.NOT_RUN, Status.CANCELLED]
        return order.index(pushed[name].status) < order.index(merged[name].status)

    return [job for job in jobs if is_from_push(job) == push_counts(job.name)]
